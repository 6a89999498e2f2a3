//! Puts loaded entities and pairs into a world, in a given order and under given ids.

use super::World;
use super::relations::allows_self_pairs;
use crate::storage::Map;
use crate::storage::archetype::ArchetypeId;
use crate::storage::column::Column;
use crate::storage::component::{Component, ComponentId, Components};
use crate::storage::entity::{Entity, Location, MAX_ENTITIES, Slot};
use crate::storage::pairs::{OnTargetDespawn, Relation};
use std::num::NonZeroU32;

const NOWHERE: Location = Location { archetype: ArchetypeId::NONE, row: 0 };

/// A `Vec` of any component type.
pub(crate) trait NewColumn {
    fn count(&self) -> usize;
    fn register(&self, components: &mut Components) -> ComponentId;
    /// # Safety
    /// The column is of this type, and has room for the values in empty rows from `first_row`.
    unsafe fn move_into(&mut self, column: &mut Column, first_row: usize);
}

impl<T: Component> NewColumn for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    unsafe fn move_into(&mut self, column: &mut Column, first_row: usize) {
        // SAFETY: the caller vouches for the type and the room, and the vector forgets what it gave.
        unsafe {
            self.as_ptr().copy_to_nonoverlapping(column.values::<T>().add(first_row).as_ptr(), self.len());
            self.set_len(0);
        }
    }
}

/// Rows for one archetype: the slot of each, and a value for each in every column.
pub(crate) struct NewRows {
    pub(crate) slots: Vec<u32>,
    pub(crate) columns: Vec<Box<dyn NewColumn>>,
}

/// A slot that does not exist, has two uses, or has none.
pub(crate) struct BadSlot(pub(crate) u32);

/// A world whose slots are not all accounted for yet.
pub(crate) struct Unfinished(World);

impl Unfinished {
    /// A world with one slot for each generation, of which there are at most [`MAX_ENTITIES`].
    pub(crate) fn new(generations: Vec<NonZeroU32>) -> Self {
        assert!(generations.len() <= MAX_ENTITIES);
        let mut world = World::new();
        world.entities.slots = generations.iter().map(|&generation| Slot { generation, location: NOWHERE }).collect();
        Self(world)
    }

    pub(crate) fn entity(&self, index: u32) -> Option<Entity> {
        self.0.entities.slots.get(index as usize).map(|slot| slot.entity(index))
    }

    /// Creates the archetype, even for no row.
    pub(crate) fn add_rows(mut self, rows: NewRows) -> Result<Self, BadSlot> {
        self.0.place(rows).map(|()| self)
    }

    /// A slot that has no row and is not free must have run out of generations.
    pub(crate) fn finish(self, free: Vec<u32>) -> Result<World, BadSlot> {
        let mut world = self.0;
        let slots = &world.entities.slots;
        let mut unused: Vec<bool> = slots.iter().map(|slot| slot.location.archetype == ArchetypeId::NONE).collect();
        if let Some(&index) = free.iter().find(|&&index| !unused.get_mut(index as usize).is_some_and(std::mem::take)) {
            return Err(BadSlot(index));
        }
        for index in (0..slots.len()).filter(|&index| unused[index]) {
            if slots[index].generation != NonZeroU32::MAX {
                return Err(BadSlot(index as u32));
            }
            world.entities.retired += 1;
        }
        world.entities.free = free;
        world.mark_loaded();
        world.resumed = true;
        Ok(world)
    }
}

impl World {
    /// The ids that the next spawns will get.
    pub(crate) fn upcoming_entities(&self) -> impl Iterator<Item = Entity> {
        let reused = self.entities.free.iter().rev().map(|&index| self.entities.at(index));
        let unused = Slot { generation: NonZeroU32::MIN, location: NOWHERE };
        reused.chain((self.entities.slots.len()..MAX_ENTITIES).map(move |index| unused.entity(index as u32)))
    }

    /// Spawns the next `count` entities, whose slots the tables name at most once each. Those that no
    /// table names are despawned at once.
    pub(crate) fn spawn_upcoming(&mut self, count: usize, tables: Vec<NewRows>) {
        let spawned: Vec<Entity> = (0..count).map(|_| self.entities.allocate(NOWHERE)).collect();
        for rows in tables {
            assert!(self.place(rows).is_ok(), "each new entity has one row");
        }
        for entity in spawned.into_iter().rev() {
            if !self.contains(entity) {
                self.entities.release(entity.index());
            }
        }
    }

    /// Gives rows to slots that have none and are not in the free list. After an error the world is
    /// fit only to be dropped.
    fn place(&mut self, NewRows { slots, mut columns }: NewRows) -> Result<(), BadSlot> {
        let components: Vec<_> = columns.iter().map(|values| values.register(&mut self.components)).collect();
        let id = self.archetype_for(components.clone());
        let archetype = &mut self.archetypes[id.index()];
        assert!(archetype.columns.len() == columns.len() && columns.iter().all(|values| values.count() == slots.len()));
        assert!(archetype.try_reserve(slots.len()), "out of memory for {} more entities", slots.len());
        self.layout_version += 1;

        let first_row = archetype.len();
        for (&index, row) in slots.iter().zip(first_row..) {
            let slot = self.entities.slots.get_mut(index as usize);
            let slot = slot.filter(|slot| slot.location.archetype == ArchetypeId::NONE).ok_or(BadSlot(index))?;
            slot.location = Location { archetype: id, row: row as u32 };
        }
        for (values, component) in columns.iter_mut().zip(components) {
            let column = archetype.column_mut(component).expect("the archetype was made for these components");
            // SAFETY: the id came from the values' own type, and a row is reserved for each.
            unsafe { values.move_into(column, first_row) };
        }
        for &index in &slots {
            // SAFETY: the row is reserved. As many different columns as the archetype has were filled.
            unsafe { archetype.push(index) };
        }
        archetype.mark_spawned(first_row..archetype.len());
        Ok(())
    }

    /// Tells whether an entity was alive once and no longer is.
    pub(crate) fn despawned(&self) -> impl Fn(Entity) -> bool {
        // A slot in its last generation with no row is retired, unless it is free for that last use.
        let free = self.entities.free.iter().map(|&index| self.entities.at(index));
        let unborn: Map<_, _> = free.filter(|entity| entity.generation() == u32::MAX).map(|last| (last, ())).collect();
        move |entity| match self.entities.slots.get(entity.index() as usize) {
            Some(slot) if slot.generation == NonZeroU32::MAX => !self.contains(entity) && !unborn.contains_key(&entity),
            Some(slot) => entity.generation() < slot.generation.get(),
            None => false,
        }
    }

    /// The pairs of a relation by the slot of their source, and each source's in their own order.
    pub(crate) fn list_pairs<R: Relation>(&self) -> Vec<PairEnds> {
        let Some(pairs) = self.relations.get::<R>() else { return Vec::new() };
        let mut listed = Vec::with_capacity(pairs.len());
        // `places` has the position in `listed` of every link and gap, and `starts` each source's first of those.
        let (mut starts, mut places) = (vec![0; pairs.forward.list_of().len()], Vec::new());
        for (index, start) in (0..).zip(&mut starts) {
            let Some(list) = pairs.forward.of_slot(index) else { continue };
            *start = places.len();
            for link in list.links() {
                places.push(listed.len());
                let source = self.entities.at(index);
                listed.extend(link.as_ref().map(|link| PairEnds { source, target: link.other, rank: 0 }));
            }
        }
        for &target in pairs.reverse.owners() {
            let incoming = pairs.reverse.get(target).expect("an owner has a list");
            for (link, rank) in incoming.links().iter().flatten().zip(0..) {
                let first = pairs.forward.get(link.other).expect("a link has a twin").first_position();
                listed[places[starts[link.other.index() as usize] + (link.twin - first) as usize]].rank = rank;
            }
        }
        listed
    }

    /// Adds pairs between entities that have none of this relation yet. The sources are alive, and
    /// so are the targets unless the relation keeps its pairs.
    pub(crate) fn add_pairs<R: Relation>(&mut self, checked: &CheckedPairs, payloads: Vec<R>) {
        assert!(checked.rules == PairRules::of::<R>() && checked.pairs.len() == payloads.len());
        let store = self.relations.get_or_add::<R>();
        // The dead come first, since a live target may have taken the slot of one.
        for pair in checked.pairs.iter().filter(|pair| self.entities.locate(pair.target).is_none()) {
            store.reverse.get_or_add(pair.target);
            store.reverse.bury(pair.target);
        }
        let mut positions = Vec::with_capacity(payloads.len());
        for (pair, payload) in checked.pairs.iter().zip(payloads) {
            positions.push(store.forward.get(pair.source).map_or(0, |list| list.next_position()));
            store.insert(pair.source, pair.target, self.entities.locate(pair.target).unwrap_or(NOWHERE), payload);
        }
        for of_one_target in checked.by_target().chunk_by(|a, b| a.0 == b.0) {
            let incoming = store.reverse.get_mut(of_one_target[0].0).expect("a target has a list");
            assert!(incoming.next_position() as usize == of_one_target.len(), "the target had no pair before");
            for (&(_, _, nth), position) in of_one_target.iter().zip(0..) {
                let (source, twin) = (checked.pairs[nth].source, positions[nth]);
                let link = incoming.at_mut(position);
                (link.other, link.twin) = (source, twin);
                store.forward.get_mut(source).expect("a source has a list").at_mut(twin).twin = position;
            }
        }
    }
}

/// A pair without its payload.
#[derive(Clone, Copy)]
pub(crate) struct PairEnds {
    pub(crate) source: Entity,
    pub(crate) target: Entity,
    /// Orders the sources of one target.
    pub(crate) rank: u32,
}

/// What a relation allows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PairRules {
    exclusive: bool,
    acyclic: bool,
    self_pairs: bool,
    dead_targets: bool,
}

/// Pairs that break no rule of their relation. Pair loops rely on that to rule out aliasing.
pub(crate) struct CheckedPairs {
    rules: PairRules,
    pairs: Vec<PairEnds>,
}

/// Which pair was refused, and why.
pub(crate) struct BrokenRule {
    pub(crate) nth: usize,
    pub(crate) source: Entity,
    pub(crate) rule: &'static str,
}

impl CheckedPairs {
    /// The target, rank and position of each pair, sorted.
    fn by_target(&self) -> Vec<(Entity, u32, usize)> {
        let mut sorted: Vec<_> = self.pairs.iter().zip(0..).map(|(pair, nth)| (pair.target, pair.rank, nth)).collect();
        sorted.sort_unstable();
        sorted
    }
}

impl PairRules {
    pub(crate) fn of<R: Relation>() -> Self {
        Self {
            exclusive: R::EXCLUSIVE,
            acyclic: R::ACYCLIC,
            self_pairs: allows_self_pairs::<R>(),
            dead_targets: R::ON_TARGET_DESPAWN == OnTargetDespawn::Keep,
        }
    }

    pub(crate) fn check(
        self,
        pairs: Vec<PairEnds>,
        is_dead: &dyn Fn(Entity) -> bool,
    ) -> Result<CheckedPairs, BrokenRule> {
        // By source: its first pair. By target: the last source that named it.
        let (mut firsts, mut named_by) = (Map::default(), Map::default());
        for (nth, &PairEnds { source, target, .. }) in pairs.iter().enumerate() {
            let is_first = nth == 0 || pairs[nth - 1].source != source;
            let is_only = is_first && pairs.get(nth + 1).is_none_or(|next| next.source != source);
            let rule = if is_first && firsts.insert(source, nth).is_some() {
                "the pairs of one source are not listed together"
            } else if !is_only && named_by.insert(target, source) == Some(source) {
                "this target is listed twice"
            } else if self.exclusive && !is_first {
                "the relation is exclusive, so an entity has one target at most"
            } else if source == target && !self.self_pairs {
                "only a reflexive relation pairs an entity with itself"
            } else if !self.dead_targets && is_dead(target) {
                "the target is dead, and the relation does not keep such pairs"
            } else {
                continue;
            };
            return Err(BrokenRule { nth, source, rule });
        }
        match self.acyclic.then(|| find_cycle(&pairs, firsts)).flatten() {
            Some(nth) => Err(BrokenRule {
                nth,
                source: pairs[nth].source,
                rule: "this pair closes a cycle, and the relation is acyclic",
            }),
            None => Ok(CheckedPairs { rules: self, pairs }),
        }
    }
}

/// A pair on a cycle, by one depth-first search. `unvisited` has the first pair of every source.
fn find_cycle(pairs: &[PairEnds], mut unvisited: Map<Entity, usize>) -> Option<usize> {
    const ON_PATH: usize = usize::MAX;
    // Each source with its next pair.
    let mut path: Vec<(Entity, usize)> = Vec::new();
    for root in pairs {
        path.extend(unvisited.get_mut(&root.source).map(|first| (root.source, std::mem::replace(first, ON_PATH))));
        while let Some((source, next)) = path.last_mut() {
            let Some(pair) = pairs.get(*next).filter(|pair| pair.source == *source) else {
                unvisited.remove(source);
                path.pop();
                continue;
            };
            *next += 1;
            match unvisited.get_mut(&pair.target) {
                Some(&mut ON_PATH) => return Some(*next - 1),
                Some(first) => path.push((pair.target, std::mem::replace(first, ON_PATH))),
                None => {}
            }
        }
    }
    None
}
