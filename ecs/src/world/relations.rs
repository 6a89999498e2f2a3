//! Making, breaking and reading pairs.

use super::World;
use super::error::{RelateError, RelateErrorKind};
use crate::storage::copies::{Copies, NewCopies};
use crate::storage::entity::Entity;
use crate::storage::ids::LogId;
use crate::storage::log::{LogType, Topic};
use crate::storage::pair_lists::{Link, List};
use crate::storage::pairs::{OnTargetDespawn, Pairs, Relation, Removal, allows_self_pairs};
use crate::type_info::TypeKey;
use crate::types::clones::{Cloner, Clones};
use crate::types::descriptor::Descriptor;
use crate::types::looks::Looks;
use std::any::type_name;
use std::fmt;

/// The built-in hierarchy: the source is a child of the target.
///
/// A child has one parent, cycles are refused, and despawning a parent despawns its descendants.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct ChildOf;

impl Relation for ChildOf {
    const EXCLUSIVE: bool = true;
    const ACYCLIC: bool = true;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::Cascade;
    const KEY: TypeKey = TypeKey::new("ChildOf", "ecs::ChildOf");
    const CLONE: Cloner<Self> = Clones::COPY;
    const LOOKS: Looks<Self> = Looks::DEBUG;
}

/// What Bevy's `ChildOf(parent)` gives here. It is no component, and so the error for its bundle can name the fix.
pub struct UseSpawnChild;

// A call of a value goes through `Deref`. Without this, the error says only that `ChildOf` is no function.
#[doc(hidden)]
impl std::ops::Deref for ChildOf {
    type Target = fn(Entity) -> UseSpawnChild;

    fn deref(&self) -> &Self::Target {
        const ADVICE: fn(Entity) -> UseSpawnChild = |_| UseSpawnChild;
        &ADVICE
    }
}

impl World {
    /// Pairs `source` with `target`. If they are paired already, the payload is overwritten and the
    /// pair keeps its place.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let (ship, turret) = (world.spawn(()), world.spawn(()));
    /// world.relate(turret, ship, ChildOf)?;
    /// assert!(world.relate(ship, turret, ChildOf).is_err());
    /// world.despawn(ship)?;
    /// assert!(!world.contains(turret));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If an end is dead, or the relation forbids the self-pair, the cycle or a second source. Nothing changes then.
    pub fn relate<R: Relation>(&mut self, source: Entity, target: Entity, payload: R) -> Result<(), RelateError> {
        let refuse = |kind| RelateError { relation: type_name::<R>(), source, target, kind };
        self.entities.locate(source).ok_or(refuse(RelateErrorKind::DeadSource))?;
        let location = self.entities.locate(target).ok_or(refuse(RelateErrorKind::DeadTarget))?;
        if source == target && !allows_self_pairs::<R>() {
            return Err(refuse(RelateErrorKind::SelfPair));
        }
        let pairs = self.relations.get_or_add::<R>();
        if let Some(present) = pairs.get_mut(source, target) {
            *present = payload;
            return Ok(());
        }
        if R::ONE_TO_ONE && pairs.reverse.get(target).is_some() {
            return Err(refuse(RelateErrorKind::TargetTaken));
        }
        if R::ACYCLIC && pairs.would_close_cycle(source, target) {
            return Err(refuse(RelateErrorKind::Cycle));
        }
        self.pairs_version += 1;
        let old = pairs.forward.get(source).filter(|_| R::EXCLUSIVE).map(List::first_position);
        let replaced = old.map(|position| pairs.remove_at(source, position));
        pairs.insert(source, target, location, payload);
        if let Some(removal) = replaced {
            pairs.report(removal, &mut self.logs);
        }
        self.note_new_target::<R>(source);
        Ok(())
    }

    /// Removes a pair and returns its payload.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Option<R> {
        let pairs = self.relations.get_or_add::<R>();
        let position = pairs.forward.get(source)?.find(target)?;
        if let (Some(clone), Some(log)) = (pairs.clone_payload, self.logs.wanted::<Removal<R>>(pairs.removals)) {
            log.extend(clone(pairs.edges.at(source, position).payload.get()).map(|copy| (source, target, copy)));
        }
        self.pairs_version += 1;
        let (_, _, payload) = pairs.remove_at(source, position);
        self.note_new_target::<R>(source);
        Some(payload)
    }

    #[inline(always)]
    fn note_new_target<R: Relation>(&mut self, source: Entity) {
        let is_parent = std::any::TypeId::of::<R>() == std::any::TypeId::of::<ChildOf>();
        if is_parent && !self.tables.components.relative().is_empty() {
            self.note_new_parent(source);
        }
    }

    fn note_new_parent(&mut self, child: Entity) {
        self.entities.locate(child).into_iter().for_each(|at| self.tables.mark_relative(at));
    }

    /// The log of a relation's removed pairs, which it starts. `unrelate` needs a copy of the payload for it.
    pub(crate) fn pair_removals<R: Relation>(&mut self, copy: fn(&R) -> Option<R>) -> LogId {
        let (topic, ty) = (Topic::RemovedRelations, Descriptor::relation::<R>());
        let new_copies: NewCopies = |consents| Copies::of_removals::<R>(Descriptor::relation::<R>(), consents);
        let log = self.logs.find(topic, ty.id());
        let log = log.unwrap_or_else(|| self.logs.add::<Removal<R>>(LogType { topic, ty, new_copies, codec: None }));
        let pairs = self.relations.get_or_add::<R>();
        (pairs.removals, pairs.clone_payload) = (Some(log), Some(copy));
        log
    }

    /// Reads the pairs of a relation.
    #[inline]
    pub fn pairs<R: Relation>(&self) -> PairReader<'_, R> {
        PairReader { pairs: self.relations.get() }
    }

    /// The payload of a pair, for writing.
    pub fn pair_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        self.relations.get_or_add::<R>().get_mut(source, target)
    }

    /// Comes before a loop over the pairs of `R`, which reads from each edge where its target is.
    pub(crate) fn locate_targets<R: Relation>(&mut self) {
        self.relations.follow_moves::<R>(&mut self.entities);
    }
}

/// Reads the pairs of one relation, as a system parameter or from [`World::pairs`].
pub struct PairReader<'w, R> {
    pairs: Option<&'w Pairs<R>>,
}

impl<'w, R: Relation> PairReader<'w, R> {
    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.pairs.map_or(0, Pairs::len)
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The payload of one pair.
    #[inline]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&'w R> {
        self.pairs?.get(source, target)
    }

    /// The targets of `source` with their payloads, in the order they were related.
    #[inline]
    pub fn targets(&self, source: Entity) -> impl ExactSizeIterator<Item = (Entity, &'w R)> + Clone + use<'w, R> {
        let list = self.pairs.and_then(|pairs| pairs.forward.get(source));
        let edges = match (self.pairs, list) {
            (Some(pairs), Some(list)) => &pairs.edges.view().of(source.index())[list.first_position() as usize..],
            _ => &[],
        };
        let links = Links::of(list);
        let edges = Links { links: edges.iter(), remaining: links.remaining };
        links.zip(edges).map(|(link, edge)| (link.other, edge.payload.get()))
    }

    /// The sources of `target` with their payloads, in the order they were related.
    #[inline(always)]
    pub fn sources(&self, target: Entity) -> impl ExactSizeIterator<Item = (Entity, &'w R)> + Clone + use<'w, R> {
        let pairs = self.pairs;
        Sources { links: Links::of(pairs.and_then(|pairs| pairs.reverse.get(target))), pairs }
    }

    /// The targets of `entity`, then theirs and so on, breadth first and each once.
    ///
    /// The relation must be acyclic, or this does not compile.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let reader = *self;
        walk::<R, _>(entity, move |entity| reader.targets(entity).map(|(target, _)| target))
    }

    /// The sources of `entity`, then theirs and so on, breadth first and each once.
    ///
    /// The relation must be acyclic, or this does not compile.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let pairs = self.pairs;
        walk::<R, _>(entity, move |entity| {
            Links::of(pairs.and_then(|pairs| pairs.reverse.get(entity))).map(|link| link.other)
        })
    }
}

fn walk<R: Relation, I>(start: Entity, next: impl Fn(Entity) -> I) -> impl Iterator<Item = Entity>
where
    I: Iterator<Item = Entity>,
{
    const { assert!(R::ACYCLIC, "`ancestors` and `descendants` need a relation with `#[relation(acyclic)]`") };
    let mut current = next(start);
    // One waiting entity needs no allocation, which covers the way up a tree.
    let (mut waiting, mut queue) = (None, std::collections::VecDeque::new());
    let mut seen = crate::storage::Map::default();
    std::iter::from_fn(move || {
        loop {
            match current.next() {
                // With one target per source, no entity can be reached twice.
                Some(entity) if R::EXCLUSIVE || seen.insert(entity, ()).is_none() => {
                    if waiting.is_none() && queue.is_empty() {
                        waiting = Some(entity);
                    } else {
                        queue.push_back(entity);
                    }
                    return Some(entity);
                }
                Some(_) => {}
                None => current = next(waiting.take().or_else(|| queue.pop_front())?),
            }
        }
    })
}

/// The links or edges of a list, without its gaps.
struct Links<'w, T> {
    links: std::slice::Iter<'w, Option<T>>,
    remaining: usize,
}

impl<'w> Links<'w, Link> {
    #[inline]
    fn of(list: Option<&'w List>) -> Self {
        Self { links: list.map_or(&[][..], List::links).iter(), remaining: list.map_or(0, List::len) }
    }
}

impl<'w, T> Iterator for Links<'w, T> {
    type Item = &'w T;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.remaining = self.remaining.checked_sub(1)?;
        self.links.find_map(Option::as_ref)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<T> ExactSizeIterator for Links<'_, T> {}

impl<T> Clone for Links<'_, T> {
    fn clone(&self) -> Self {
        Self { links: self.links.clone(), remaining: self.remaining }
    }
}

/// Looks up each payload on the source's side, which `count` has no need of.
struct Sources<'w, R> {
    links: Links<'w, Link>,
    pairs: Option<&'w Pairs<R>>,
}

impl<'w, R: Relation> Iterator for Sources<'w, R> {
    type Item = (Entity, &'w R);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let link = self.links.next()?;
        Some((link.other, self.pairs?.edges.at(link.other, link.twin).payload.get()))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.links.size_hint()
    }

    #[inline]
    fn count(self) -> usize {
        self.links.len()
    }
}

impl<R: Relation> ExactSizeIterator for Sources<'_, R> {}

impl<R> Clone for Sources<'_, R> {
    fn clone(&self) -> Self {
        Self { links: self.links.clone(), pairs: self.pairs }
    }
}

impl<R> Clone for PairReader<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for PairReader<'_, R> {}

impl<R: Relation> fmt::Debug for PairReader<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PairReader").field("relation", &type_name::<R>()).field("len", &self.len()).finish()
    }
}
