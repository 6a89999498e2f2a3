//! Lists a relation's pairs with both their orders, and checks and restores such a list.

use crate::storage::Map;
use crate::storage::entity::{Entities, Entity, Location};
use crate::storage::pair_lists::{List, Lists};
use crate::storage::pairs::{OnTargetDespawn, Relation, allows_self_pairs};
use crate::world::World;

impl World {
    /// The pairs of a relation by the slot of their source, and each source's in their own order.
    pub(crate) fn list_pairs<R: Relation>(&self) -> Vec<PairEnds> {
        let Some(pairs) = self.relations.get::<R>() else { return Vec::new() };
        self.list_links(&pairs.forward, &pairs.reverse, pairs.len())
    }

    fn list_links(&self, forward: &Lists, reverse: &Lists, count: usize) -> Vec<PairEnds> {
        let mut listed = Vec::with_capacity(count);
        // `places` has the position in `listed` of every link and gap, and `starts` each source's first of those.
        let (mut starts, mut places) = (vec![0; forward.list_of().len()], Vec::new());
        for (index, start) in (0..).zip(&mut starts) {
            let Some(list) = forward.of_slot(index) else { continue };
            *start = places.len();
            for link in list.links() {
                places.push(listed.len());
                let source = self.entities.at(index);
                listed.extend(link.as_ref().map(|link| PairEnds { source, target: link.other, rank: 0 }));
            }
        }
        for &target in reverse.owners() {
            let incoming = reverse.get(target).expect("an owner has a list");
            for (link, rank) in incoming.links().iter().flatten().zip(0..) {
                let first = forward.get(link.other).expect("a link has a twin").first_position();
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
        checked.prepare(&self.entities, &mut store.reverse);
        let mut positions = Vec::with_capacity(payloads.len());
        for payload in payloads {
            let pair = checked.pairs[positions.len()];
            positions.push(store.forward.get(pair.source).map_or(0, List::next_position));
            let location = self.entities.locate(pair.target).unwrap_or(Location::NOWHERE);
            store.insert_cold(pair.source, pair.target, location, payload);
        }
        checked.put_in_rank(&positions, &mut store.forward, &mut store.reverse);
    }
}

impl CheckedPairs {
    /// Gives the dead targets their lists. They come first, since a live target may have taken the slot of one.
    fn prepare(&self, entities: &Entities, reverse: &mut Lists) {
        // Pair loops go by slots, and would take a later entity in that slot for the source.
        assert!(self.pairs.iter().all(|pair| entities.locate(pair.source).is_some()), "the source of a pair is alive");
        for pair in self.pairs.iter().filter(|pair| entities.locate(pair.target).is_none()) {
            reverse.get_or_add(pair.target);
            reverse.bury(pair.target);
        }
    }

    /// Orders each target's sources by rank, once all pairs are in, each at its position in its source's list.
    fn put_in_rank(&self, positions: &[u32], forward: &mut Lists, reverse: &mut Lists) {
        for of_one_target in self.by_target().chunk_by(|a, b| a.0 == b.0) {
            let incoming = reverse.get_mut(of_one_target[0].0).expect("a target has a list");
            assert!(incoming.next_position() as usize == of_one_target.len(), "the target had no pair before");
            for (&(_, _, nth), position) in of_one_target.iter().zip(0..) {
                let (source, twin) = (self.pairs[nth].source, positions[nth]);
                let link = incoming.at_mut(position);
                (link.other, link.twin) = (source, twin);
                forward.get_mut(source).expect("a source has a list").at_mut(twin).twin = position;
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
    one_to_one: bool,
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
    /// The same pairs between other entities, which differ from each other. An end's slot is its position among them.
    pub(crate) fn among(&self, entities: &[Entity]) -> Self {
        let new = |end: Entity| entities[end.index() as usize];
        let pairs =
            self.pairs.iter().map(|pair| PairEnds { source: new(pair.source), target: new(pair.target), ..*pair });
        Self { rules: self.rules, pairs: pairs.collect() }
    }

    /// The target, rank and position of each pair, sorted.
    fn by_target(&self) -> Vec<(Entity, u32, usize)> {
        let mut sorted: Vec<_> = self.pairs.iter().zip(0..).map(|(pair, nth)| (pair.target, pair.rank, nth)).collect();
        sorted.sort_unstable();
        sorted
    }
}

impl PairRules {
    pub(crate) const fn of<R: Relation>() -> Self {
        Self {
            exclusive: R::EXCLUSIVE,
            one_to_one: R::ONE_TO_ONE,
            acyclic: R::ACYCLIC,
            self_pairs: allows_self_pairs::<R>(),
            dead_targets: matches!(R::ON_TARGET_DESPAWN, OnTargetDespawn::Keep),
        }
    }

    pub(crate) fn check(
        self,
        pairs: Vec<PairEnds>,
        is_dead: &dyn Fn(Entity) -> bool,
    ) -> Result<CheckedPairs, BrokenRule> {
        // By source: its first pair. By target: the last source that named it.
        let (mut firsts, mut named_by, mut claimed) = (Map::default(), Map::default(), Map::default());
        for (nth, &PairEnds { source, target, .. }) in pairs.iter().enumerate() {
            let is_first = nth == 0 || pairs[nth - 1].source != source;
            let is_only = is_first && pairs.get(nth + 1).is_none_or(|next| next.source != source);
            let rule = if is_first && firsts.insert(source, nth).is_some() {
                "the pairs of one source are not listed together"
            } else if !is_only && named_by.insert(target, source) == Some(source) {
                "this target is listed twice"
            } else if self.exclusive && !is_first {
                "the relation is exclusive, so an entity has one target at most"
            } else if self.one_to_one && claimed.insert(target, ()).is_some() {
                "the relation is one to one, so an entity has one source at most"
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
