//! The pairs of one relation, outside the archetypes, indexed by source and by target.

use super::copies::Copies;
use super::edges::{Edge, Edges};
use super::entity::{Entities, Entity, Location};
use super::ids::LogId;
use super::journal::Journal;
use super::log::Logs;
use super::pair_lists::{Link, List, Lists};
use super::type_map::TypeMap;
use crate::type_info::{TypeInfo, TypeKey};
use crate::types::clones::Cloner;
use crate::types::descriptor::Descriptor;
use crate::types::looks::Looks;
use crate::unwind::HeldPanic;
use std::any::{Any, TypeId};

/// A kind of pair from a source entity to a target entity. The value is the pair's payload.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Relation)]
/// #[relation(exclusive, on_target_despawn = release)]
/// struct Hunting { speed: f32 }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
pub trait Relation: Send + Sync + Sized + 'static {
    /// A source has one target at most; a new one replaces it.
    const EXCLUSIVE: bool = false;
    /// A target has one source at most; a second one is refused. `#[relation(one_to_one)]` also sets `EXCLUSIVE`.
    const ONE_TO_ONE: bool = false;
    /// A pair that would close a cycle is refused.
    const ACYCLIC: bool = false;
    /// An entity may be its own target.
    const REFLEXIVE: bool = false;
    /// What becomes of a pair whose target is despawned.
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::Release;
    #[doc(hidden)]
    const KEY: TypeKey = TypeKey::UNKNOWN;
    #[doc(hidden)]
    const CLONE: Cloner<Self> = None;
    #[doc(hidden)]
    const LOOKS: Looks<Self> = Looks::NONE;
}

/// What becomes of a pair whose target is despawned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum OnTargetDespawn {
    /// The pair goes.
    Release,
    /// The source is despawned too.
    Cascade,
    /// The pair stays under the dead id until it is unrelated or its source dies. Pair loops skip it.
    Keep,
}

impl TypeInfo {
    pub(crate) const fn relation<R: Relation>() -> Self {
        Self::of::<R>(R::KEY)
    }
}

impl Descriptor {
    #[inline(always)]
    pub(crate) const fn relation<R: Relation>() -> &'static Self {
        const { &Self::of_shown::<R>(R::CLONE, R::LOOKS, false) }
    }
}

/// Whether a pair of `R` can have one entity at both ends.
pub(crate) const fn allows_self_pairs<R: Relation>() -> bool {
    R::REFLEXIVE && !R::ACYCLIC
}

/// An item of a relation's log of removals: source, target and payload.
pub(crate) type Removal<R> = (Entity, Entity, R);

pub struct Pairs<R> {
    pub(crate) forward: Lists,
    pub(crate) reverse: Lists,
    /// One for each link of `forward`.
    pub(crate) edges: Edges<R>,
    /// Its place in the journal of moves, up to which the edges know where their targets are.
    followed_moves: Option<u64>,
    /// If the relation is acyclic: the sources that have gained or lost a live target.
    pub(crate) changes: Journal,
    len: usize,
    /// Both are set once a system has asked for `RemovedRelations`, and in a world from a save.
    pub(crate) removals: Option<LogId>,
    pub(crate) clone_payload: Option<fn(&R) -> Option<R>>,
    search: CycleSearch,
}

impl<R: Relation> Pairs<R> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        Some(self.edges.at(source, self.forward.get(source)?.find(target)?).payload.get())
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        Some(self.edges.at_mut(source, self.forward.get(source)?.find(target)?).payload.get_mut())
    }

    /// Adds a pair that does not exist yet, between live entities.
    #[inline]
    pub(crate) fn insert(&mut self, source: Entity, target: Entity, at: Location, payload: R) {
        let (outgoing, incoming) = (self.forward.get_or_add(source), self.reverse.get_or_add(target));
        let (position, twin) = (outgoing.next_position(), incoming.next_position());
        self.edges.push(source, Edge::new(at, payload));
        outgoing.push(Link { other: target, twin });
        outgoing.index_if_long();
        incoming.push(Link { other: source, twin: position });
        self.len += 1;
        self.note_change(source);
    }

    #[inline]
    fn note_change(&mut self, source: Entity) {
        if R::ACYCLIC {
            self.changes.push(source.index(), self.len);
        }
    }

    /// Tells the pairs of the entity in a slot, as their target, where it is.
    #[inline]
    fn locate_target(&mut self, slot: u32, entities: &Entities) {
        for link in self.reverse.of_slot(slot).iter().flat_map(|list| list.links()).flatten() {
            self.edges.at_mut(link.other, link.twin).set_target(entities.slots[slot as usize].location);
        }
    }

    /// One copy of [`insert`](Self::insert) for all its rare callers.
    #[inline(never)]
    pub(crate) fn insert_cold(&mut self, source: Entity, target: Entity, at: Location, payload: R) {
        self.insert(source, target, at, payload);
    }

    /// Removes the pair at a position of the source's list, without logging it.
    #[inline]
    pub(crate) fn remove_at(&mut self, source: Entity, position: u32) -> Removal<R> {
        let link = self.forward.get_mut(source).expect("the source has a list").take(position);
        self.reverse.get_mut(link.other).expect("a link has a twin").take(link.twin);
        let payload = self.edges.take(source, position);
        if self.forward.tidy(source, &mut self.reverse) {
            self.edges.close_gaps(source);
        }
        self.reverse.tidy(link.other, &mut self.forward);
        self.len -= 1;
        self.note_change(source);
        (source, link.other, payload)
    }

    /// Hands a removed pair to its readers, or drops it.
    #[inline]
    pub(crate) fn report(&self, removal: Removal<R>, logs: &mut Logs) {
        if let Some(log) = logs.wanted(self.removals) {
            log.push(removal);
        }
    }

    /// Whether `target` already leads to `source`.
    ///
    /// Searches up from the target and down from the source by turns, one link at a time. Either
    /// search settles the question, so it costs the smaller side.
    pub(crate) fn would_close_cycle(&mut self, source: Entity, target: Entity) -> bool {
        let CycleSearch { number, up, down } = &mut self.search;
        *number += 1;
        for (stack, start) in [(&mut *up, target), (&mut *down, source)] {
            stack.clear();
            stack.push((start, 0));
        }
        loop {
            let verdict = search_step(&mut self.forward, up, source, *number)
                .or_else(|| search_step(&mut self.reverse, down, target, *number));
            if let Some(found) = verdict {
                return found;
            }
        }
    }
}

/// Searches that need no payload, and so are not compiled for each relation.
impl Lists {
    /// The targets of a source, each with its position.
    fn targets_of(&self, source: Entity) -> Vec<(Entity, u32)> {
        let links = self.get(source).into_iter().flat_map(|list| list.links().iter().zip(list.first_position()..));
        links.filter_map(|(link, position)| Some((link.as_ref()?.other, position))).collect()
    }

    /// The pairs with an end that does not survive.
    pub(crate) fn doomed_pairs(&self, survives: &dyn Fn(Entity) -> bool) -> Vec<(Entity, Entity)> {
        let targets = |source| self.get(source).into_iter().flat_map(|list| list.links()).flatten();
        let all = self.owners().iter().flat_map(|&source| targets(source).map(move |link| (source, link.other)));
        all.filter(|&(source, target)| !(survives(source) && survives(target))).collect()
    }

    fn position_of(&self, source: Entity, target: Entity) -> u32 {
        self.get(source).and_then(|list| list.find(target)).expect("the pair exists")
    }

    fn list_others(&self, owner: Entity, into: &mut Vec<Entity>) {
        into.extend(self.get(owner).iter().flat_map(|list| list.links()).flatten().map(|link| link.other));
    }
}

/// Scratch space. A stack holds each entity on the path with the number of its links already seen.
#[derive(Default)]
struct CycleSearch {
    number: u64,
    up: Vec<(Entity, usize)>,
    down: Vec<(Entity, usize)>,
}

/// Follows one link. Once the search is over, says whether it found `goal`.
fn search_step(lists: &mut Lists, stack: &mut Vec<(Entity, usize)>, goal: Entity, number: u64) -> Option<bool> {
    let Some((entity, seen)) = stack.last_mut() else { return Some(false) };
    let Some(link) = lists.get(*entity).and_then(|list| list.links().get(*seen)) else {
        stack.pop();
        return None;
    };
    *seen += 1;
    let next = link.as_ref()?.other;
    if next == goal {
        return Some(true);
    }
    if std::mem::replace(&mut lists.get_mut(next)?.visited, number) != number {
        stack.push((next, 0));
    }
    None
}

/// The pairs of a relation in a snapshot, without their payloads.
#[derive(Default)]
pub(crate) struct PairsImage {
    forward: Lists,
    reverse: Lists,
    edges: Edges<()>,
    len: usize,
}

impl PairsImage {
    /// Roughly, since lists may have gaps and room to spare.
    pub(crate) fn bytes(&self) -> usize {
        let lists = |lists: &Lists| size_of_val(lists.list_of()) + lists.owners().len() * size_of::<(Entity, List)>();
        lists(&self.forward) + lists(&self.reverse) + self.len * size_of::<(Edge<()>, Link, Link)>()
    }
}

/// The pairs of any relation.
pub(crate) trait AnyPairs: Any + Send + Sync {
    fn ty(&self) -> &'static Descriptor;
    fn is_empty(&self) -> bool;
    /// By source, and by target.
    fn lists(&self) -> [&Lists; 2];
    fn payload(&self, source: Entity, target: Entity) -> Option<&dyn Any>;
    /// Copies the pairs. A place for the payloads must be given, unless there is no pair.
    fn capture(&self, image: &mut PairsImage, payloads: Option<&mut Copies>);
    /// Swaps each payload for the copy that was just captured.
    fn swap_payloads(&mut self, payloads: &mut Copies);
    fn restore(&mut self, image: &PairsImage, payloads: Option<&mut Copies>, panic: &mut HeldPanic);
    /// Removes a pair that exists, and hands it to its readers.
    fn remove(&mut self, source: Entity, target: Entity, logs: &mut Logs);
    /// The same, but the readers get a clone, and the caller the payload.
    fn take(&mut self, source: Entity, target: Entity, logs: &mut Logs) -> Box<dyn Any + Send>;
    /// Adds a pair that was taken, between live entities, unless it exists or would break a rule of the relation.
    fn put_back(&mut self, source: Entity, target: Entity, at: Location, payload: Box<dyn Any + Send>);
    /// The relation's name, if the entity is the source of a pair that cannot be cloned.
    fn resists_cloning(&self, source: Entity) -> Option<&'static str>;
    /// Gives a new entity the targets of another, if the payloads can be cloned. A self-pair becomes its own.
    fn clone_pairs(&mut self, original: Entity, copy: Entity, entities: &Entities);
    /// Lists the sources that would die with an entity.
    fn list_dependents(&self, entity: Entity, into: &mut Vec<Entity>);
    /// Removes the pairs of an entity that is about to die, and lists the sources that die with it.
    fn detach(&mut self, entity: Entity, doomed: &mut Vec<Entity>, logs: &mut Logs, panic: &mut HeldPanic);
}

impl<R: Relation> AnyPairs for Pairs<R> {
    fn ty(&self) -> &'static Descriptor {
        Descriptor::relation::<R>()
    }

    fn capture(&self, image: &mut PairsImage, payloads: Option<&mut Copies>) {
        if let Some(copies) = payloads {
            self.edges.payloads().for_each(|payload| copies.extend(std::slice::from_ref(payload)));
        }
        image.forward.copy_from(&self.forward);
        image.reverse.copy_from(&self.reverse);
        image.edges.fill_from(&self.edges, || ());
        image.len = self.len;
    }

    fn swap_payloads(&mut self, payloads: &mut Copies) {
        self.edges
            .payloads_mut()
            .zip(payloads.values().as_mut_slice::<R>())
            .for_each(|(own, copy)| std::mem::swap(own, copy));
    }

    fn restore(&mut self, image: &PairsImage, payloads: Option<&mut Copies>, panic: &mut HeldPanic) {
        let mut payloads = payloads.map(Copies::values);
        self.forward.copy_from(&image.forward);
        self.reverse.copy_from(&image.reverse);
        self.edges.drop_payloads(panic);
        self.edges
            .fill_from(&image.edges, || payloads.as_mut().and_then(|it| it.pop()).expect("each edge has a payload"));
        self.len = image.len;
        self.changes.forget_all();
    }

    fn remove(&mut self, source: Entity, target: Entity, logs: &mut Logs) {
        let removal = self.remove_at(source, self.forward.position_of(source, target));
        self.report(removal, logs);
    }

    fn take(&mut self, source: Entity, target: Entity, logs: &mut Logs) -> Box<dyn Any + Send> {
        let (.., payload) = self.remove_at(source, self.forward.position_of(source, target));
        if let Some(clone) = self.clone_payload.and_then(|clone| clone(&payload)) {
            self.report((source, target, clone), logs);
        }
        Box::new(payload)
    }

    fn put_back(&mut self, source: Entity, target: Entity, at: Location, payload: Box<dyn Any + Send>) {
        let is_refused = self.get(source, target).is_some()
            || (R::EXCLUSIVE && self.forward.get(source).is_some())
            || (R::ONE_TO_ONE && self.reverse.get(target).is_some())
            || (R::ACYCLIC && self.would_close_cycle(source, target));
        if !is_refused {
            self.insert_cold(source, target, at, *payload.downcast().expect("a payload goes back to its relation"));
        }
    }

    fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn lists(&self) -> [&Lists; 2] {
        [&self.forward, &self.reverse]
    }

    fn payload(&self, source: Entity, target: Entity) -> Option<&dyn Any> {
        Some(self.get(source, target)?)
    }

    fn resists_cloning(&self, source: Entity) -> Option<&'static str> {
        (R::CLONE.is_none() && self.forward.get(source).is_some()).then(std::any::type_name::<R>)
    }

    fn clone_pairs(&mut self, original: Entity, copy: Entity, entities: &Entities) {
        let Some(clone) = R::CLONE else { return };
        for (target, position) in self.forward.targets_of(original) {
            // The original keeps its claim.
            if R::ONE_TO_ONE && target != original {
                continue;
            }
            let payload = (clone.one)(self.edges.at(original, position).payload.get());
            let target = if target == original { copy } else { target };
            self.insert_cold(copy, target, entities.locate(target).unwrap_or(Location::NOWHERE), payload);
        }
    }

    fn list_dependents(&self, entity: Entity, into: &mut Vec<Entity>) {
        if const { matches!(R::ON_TARGET_DESPAWN, OnTargetDespawn::Cascade) } {
            self.reverse.list_others(entity, into);
        }
    }

    fn detach(&mut self, entity: Entity, doomed: &mut Vec<Entity>, logs: &mut Logs, panic: &mut HeldPanic) {
        while let Some(outgoing) = self.forward.get(entity) {
            let removal = self.remove_at(entity, outgoing.first_position());
            panic.catch(|| self.report(removal, logs));
        }
        if const { matches!(R::ON_TARGET_DESPAWN, OnTargetDespawn::Keep) } {
            // The next entity in this slot must not pass for the target.
            for link in self.reverse.get(entity).iter().flat_map(|list| list.links()).flatten() {
                self.edges.at_mut(link.other, link.twin).set_target(Location::NOWHERE);
                if R::ACYCLIC {
                    self.changes.push(link.other.index(), self.len);
                }
            }
            self.reverse.bury(entity);
            return;
        }
        while let Some(incoming) = self.reverse.get(entity) {
            let &Link { other: source, twin } = incoming.at(incoming.first_position());
            let removal = self.remove_at(source, twin);
            panic.catch(|| self.report(removal, logs));
            if R::ON_TARGET_DESPAWN == OnTargetDespawn::Cascade {
                doomed.push(source);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Relations {
    ids: TypeMap,
    pub(crate) stores: Vec<Box<dyn AnyPairs>>,
}

impl Relations {
    #[inline]
    pub(crate) fn get<R: Relation>(&self) -> Option<&Pairs<R>> {
        (&*self.stores[self.ids.get(TypeId::of::<R>())? as usize] as &dyn Any).downcast_ref()
    }

    #[inline]
    fn get_mut<R: Relation>(&mut self) -> Option<&mut Pairs<R>> {
        (&mut *self.stores[self.ids.get(TypeId::of::<R>())? as usize] as &mut dyn Any).downcast_mut()
    }

    /// Brings the locations in the edges of `R` up to date, at a cost for each move and each pair whose target moved.
    pub(crate) fn follow_moves<R: Relation>(&mut self, entities: &mut Entities) {
        let Some(pairs) = self.get_mut::<R>() else { return };
        entities.moves.get_or_insert_default();
        let slots = pairs.reverse.list_of().len();
        match entities.moves.as_ref().and_then(|moves| moves.read(&mut pairs.followed_moves)) {
            Some(moved) => moved.iter().for_each(|&slot| pairs.locate_target(slot, entities)),
            None => (0..slots as u32).for_each(|slot| pairs.locate_target(slot, entities)),
        }
    }

    #[inline]
    pub(crate) fn get_or_add<R: Relation>(&mut self) -> &mut Pairs<R> {
        let id = self.ids.get(TypeId::of::<R>()).unwrap_or_else(|| {
            let (forward, reverse, edges, followed_moves, changes, len, removals, clone_payload, search) =
                Default::default();
            let pairs =
                Pairs::<R> { forward, reverse, edges, followed_moves, changes, len, removals, clone_payload, search };
            self.stores.push(Box::new(pairs));
            self.ids.push(TypeId::of::<R>())
        });
        (&mut *self.stores[id as usize] as &mut dyn Any).downcast_mut().expect("a store keeps its type")
    }
}
