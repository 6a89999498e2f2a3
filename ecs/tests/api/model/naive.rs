//! What a world should hold: a map of entities, and one list of pairs that is searched from end to end.

use super::hooks::{self, NEEDY, REQUIRED, REQUIRED_VALUE};
use super::kinds::{BUNDLES, COMPONENTS, Edit, PLAIN, Plain, RELATIONS, RULES, Reply};
use ecs::prelude::*;
use ecs::{OnTargetDespawn, RelateErrorKind};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Pair {
    pub relation: usize,
    pub source: Entity,
    pub target: Entity,
    pub value: u8,
}

/// What a reader has yet to see. The changes are those of `Plain`.
#[derive(Default, PartialEq, Debug)]
pub struct News {
    pub added: BTreeSet<Entity>,
    pub changed: BTreeSet<Entity>,
    pub removed: Vec<Entity>,
    pub removed_pairs: Vec<Pair>,
    pub events: Vec<u8>,
}

#[derive(Default)]
pub struct Naive {
    pub entities: BTreeMap<Entity, [Option<u8>; COMPONENTS.len()]>,
    pub dead: BTreeSet<Entity>,
    /// In order of insertion.
    pub pairs: Vec<Pair>,
    pub news: News,
}

impl Naive {
    pub fn get(&self, entity: Entity, component: usize) -> Option<u8> {
        self.entities.get(&entity)?[component]
    }

    pub fn set(&mut self, entity: Entity, component: usize, value: u8) {
        let value = if COMPONENTS[component].has_size { value } else { 0 };
        let old = self.entities.get_mut(&entity).unwrap()[component].replace(value);
        if component == PLAIN {
            self.news.changed.insert(entity);
            self.news.added.extend(old.is_none().then_some(entity));
        }
    }

    /// Only the world can choose an id, so a spawn asks `new_id` for it.
    pub fn make(&mut self, edit: Edit, new_id: impl FnOnce() -> Entity) -> Reply {
        match edit {
            Edit::Spawn { bundle, value } => {
                let entity = new_id();
                let is_new = !self.dead.contains(&entity) && self.entities.insert(entity, Default::default()).is_none();
                assert!(is_new, "{entity} was given out twice");
                self.insert(entity, bundle, value);
                Reply::Spawned(entity)
            }
            Edit::Despawn(entity) => Reply::WasAlive(self.despawn(entity)),
            Edit::Insert { entity, bundle, value } => Reply::WasAlive(self.insert(entity, bundle, value)),
            Edit::Remove { entity, component } => Reply::Taken(self.remove(entity, component)),
            Edit::Relate { relation, source, target, value } => {
                Reply::Refused(self.relate(Pair { relation, source, target, value }).err())
            }
            Edit::Unrelate { relation, source, target } => {
                let taken =
                    self.take_pairs(|pair| (pair.relation, pair.source, pair.target) == (relation, source, target));
                Reply::Taken(taken.first().map(|pair| pair.value))
            }
        }
    }

    fn insert(&mut self, entity: Entity, bundle: usize, value: u8) -> bool {
        let is_alive = self.entities.contains_key(&entity);
        BUNDLES[bundle].members.iter().filter(|_| is_alive).for_each(|&component| self.set(entity, component, value));
        if is_alive && BUNDLES[bundle].members.contains(&NEEDY) {
            for component in REQUIRED {
                if self.get(entity, component).is_none() {
                    self.set(entity, component, REQUIRED_VALUE);
                }
            }
        }
        is_alive
    }

    fn remove(&mut self, entity: Entity, component: usize) -> Option<u8> {
        let value = self.entities.get_mut(&entity)?[component].take()?;
        if component == PLAIN {
            self.news.added.remove(&entity);
            self.news.changed.remove(&entity);
            self.news.removed.push(entity);
        }
        Some(value)
    }

    pub fn despawn(&mut self, entity: Entity) -> bool {
        self.remove(entity, PLAIN);
        if self.entities.remove(&entity).is_none() {
            return false;
        }
        self.dead.insert(entity);
        let policy = |pair: &Pair| RULES[pair.relation].policy;
        let lost =
            |pair: &Pair| pair.source == entity || (pair.target == entity && policy(pair) != OnTargetDespawn::Keep);
        for pair in self.take_pairs(lost).iter().filter(|pair| policy(pair) == OnTargetDespawn::Cascade) {
            self.despawn(pair.source);
        }
        true
    }

    fn take_pairs(&mut self, is_taken: impl Fn(&Pair) -> bool) -> Vec<Pair> {
        let taken: Vec<_> = self.pairs.extract_if(.., |pair| is_taken(pair)).collect();
        self.news.removed_pairs.extend(&taken);
        taken
    }

    fn relate(&mut self, new: Pair) -> Result<(), RelateErrorKind> {
        let rules = RULES[new.relation];
        self.entities.get(&new.source).ok_or(RelateErrorKind::DeadSource)?;
        self.entities.get(&new.target).ok_or(RelateErrorKind::DeadTarget)?;
        if new.source == new.target && !rules.reflexive {
            return Err(RelateErrorKind::SelfPair);
        }
        let is_rival =
            |old: &Pair| (old.relation, old.target) == (new.relation, new.target) && old.source != new.source;
        if rules.one_to_one && self.pairs.iter().any(is_rival) {
            return Err(RelateErrorKind::TargetTaken);
        }
        if rules.acyclic && self.leads(new.relation, new.target, new.source) {
            return Err(RelateErrorKind::Cycle);
        }
        if let Some(old) = self.pairs.iter_mut().find(|old| Pair { value: new.value, ..**old } == new) {
            *old = new;
            return Ok(());
        }
        self.take_pairs(|old| rules.exclusive && (old.relation, old.source) == (new.relation, new.source));
        self.pairs.push(new);
        Ok(())
    }

    fn leads(&self, relation: usize, from: Entity, to: Entity) -> bool {
        let mut reached = BTreeSet::from([from]);
        let pairs = || self.pairs.iter().filter(|pair| pair.relation == relation);
        while pairs().any(|pair| reached.contains(&pair.source) && reached.insert(pair.target)) {}
        reached.contains(&to)
    }

    /// The tokens in components and payloads.
    pub fn tokens(&self) -> usize {
        self.entities.values().flat_map(|components| &components[PLAIN + 1..]).flatten().count() + self.pairs.len()
    }

    /// Compares everything that can be read from a world.
    pub fn check(&self, world: &World) {
        assert_eq!(world.len(), self.entities.len());
        assert!(sorted(world.query::<Entity>()).iter().eq(self.entities.keys()));
        assert!(!self.dead.iter().any(|&entity| world.contains(entity)));
        for (at, kind) in COMPONENTS.iter().enumerate() {
            let expected = self.entities.iter().filter_map(|(&entity, values)| Some((entity, values[at]?)));
            assert_eq!(sorted((kind.all)(world)), expected.collect::<Vec<_>>(), "component {at}");
            assert!(self.entities.iter().all(|(&entity, values)| (kind.get)(world, entity) == values[at]));
        }
        hooks::check(world, self);
        (0..RELATIONS.len()).for_each(|relation| self.check_pairs(world, relation));
    }

    pub fn check_index(&self, index: Index<'_, Plain>) {
        for value in 0..=u8::MAX {
            let holders = self.entities.iter().filter(|(_, values)| values[PLAIN] == Some(value));
            assert!(index.get(&Plain(value)).eq(holders.map(|(&entity, _)| entity)), "the index of {value}");
        }
    }

    fn check_pairs(&self, world: &World, relation: usize) {
        let kind = &RELATIONS[relation];
        let mut ends: BTreeMap<_, [Vec<_>; 2]> =
            self.entities.keys().map(|&entity| (entity, Default::default())).collect();
        for pair in self.pairs.iter().filter(|pair| pair.relation == relation) {
            assert_eq!((kind.get)(world, pair.source, pair.target), Some(pair.value), "{pair:?}");
            ends.entry(pair.source).or_default()[0].push((pair.target, pair.value));
            ends.entry(pair.target).or_default()[1].push((pair.source, pair.value));
        }
        assert_eq!((kind.len)(world), ends.values().map(|[targets, _]| targets.len()).sum::<usize>());
        for (&entity, expected) in &ends {
            let found = [(kind.targets)(world, entity), (kind.sources)(world, entity)];
            assert_eq!(&found, expected, "targets and sources of {entity} in relation {relation}");
        }
        for (side, found) in (kind.filtered)(world).into_iter().enumerate() {
            assert!(sorted(found).iter().eq(self.entities.keys().filter(|entity| !ends[entity][side].is_empty())));
        }
    }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}
