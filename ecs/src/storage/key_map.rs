//! The entities that have each value of a component. It knows nothing of where the values lie.

use super::Map;
use super::entity::Entity;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, btree_set};
use std::hash::Hash;
use std::slice;

/// The most entities in a sorted list, where each change moves half of them. More are kept in a tree.
const MAX_LISTED: usize = 256;

/// The entities of one key, ascending. There is one at least.
pub(crate) enum Holders {
    One(Entity),
    Few(Vec<Entity>),
    #[expect(clippy::box_collection, reason = "it keeps the entries of the map small")]
    Many(Box<BTreeSet<Entity>>),
}

impl Holders {
    fn insert(&mut self, entity: Entity) {
        match self {
            Self::One(only) => {
                let mut list = Vec::with_capacity(4);
                list.extend([entity.min(*only), entity.max(*only)]);
                *self = Self::Few(list);
            }
            Self::Few(list) if list.len() < MAX_LISTED => list.insert(list.partition_point(|&it| it < entity), entity),
            Self::Few(list) => *self = Self::Many(Box::new(list.iter().copied().chain([entity]).collect())),
            Self::Many(tree) => _ = tree.insert(entity),
        }
    }

    /// Says whether none is left.
    fn remove(&mut self, entity: Entity) -> bool {
        match self {
            Self::One(_) => true,
            Self::Few(list) => {
                list.binary_search(&entity).into_iter().for_each(|at| _ = list.remove(at));
                list.is_empty()
            }
            Self::Many(tree) => tree.remove(&entity) && tree.is_empty(),
        }
    }
}

/// The entities of one key.
#[derive(Clone)]
pub(crate) enum HoldersIter<'a> {
    Listed(slice::Iter<'a, Entity>),
    Tree(btree_set::Iter<'a, Entity>),
}

impl Iterator for HoldersIter<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        match self {
            Self::Listed(list) => list.next().copied(),
            Self::Tree(tree) => tree.next().copied(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Listed(list) => list.size_hint(),
            Self::Tree(tree) => tree.size_hint(),
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, Entity) -> B>(self, first: B, step: F) -> B {
        match self {
            Self::Listed(list) => list.copied().fold(first, step),
            Self::Tree(tree) => tree.copied().fold(first, step),
        }
    }

    #[inline]
    fn count(self) -> usize {
        self.len()
    }
}

impl DoubleEndedIterator for HoldersIter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        match self {
            Self::Listed(list) => list.next_back().copied(),
            Self::Tree(tree) => tree.next_back().copied(),
        }
    }
}

impl ExactSizeIterator for HoldersIter<'_> {}

pub struct KeyMap<K> {
    holders: Map<K, Holders>,
    /// By entity slot: the key that the entity is filed under. The component has lost that once it is written.
    filed: Vec<Option<(Entity, K)>>,
}

impl<K: Clone + Eq + Hash> KeyMap<K> {
    pub(crate) fn new() -> Self {
        Self { holders: Map::default(), filed: Vec::new() }
    }

    #[inline]
    pub(crate) fn get(&self, key: &K) -> HoldersIter<'_> {
        match self.holders.get(key) {
            None => HoldersIter::Listed([].iter()),
            Some(Holders::One(only)) => HoldersIter::Listed(slice::from_ref(only).iter()),
            Some(Holders::Few(list)) => HoldersIter::Listed(list.iter()),
            Some(Holders::Many(tree)) => HoldersIter::Tree(tree.iter()),
        }
    }

    /// Every slot that has ever been filed lies below this.
    pub(crate) fn slot_count(&self) -> usize {
        self.filed.len()
    }

    /// Whether the entity is filed under this key already.
    #[inline]
    pub(crate) fn has(&self, entity: Entity, key: &K) -> bool {
        matches!(self.filed.get(entity.index() as usize), Some(Some(old)) if old.0 == entity && old.1 == *key)
    }

    /// Files an entity under a key, in place of whatever its slot had.
    #[inline]
    pub(crate) fn file(&mut self, entity: Entity, key: K) {
        let slot = entity.index();
        self.forget(slot);
        match self.holders.entry(key.clone()) {
            Entry::Occupied(holders) => holders.into_mut().insert(entity),
            Entry::Vacant(place) => _ = place.insert(Holders::One(entity)),
        }
        if self.filed.len() <= slot as usize {
            self.filed.resize(slot as usize + 1, None);
        }
        self.filed[slot as usize] = Some((entity, key));
    }

    #[inline]
    pub(crate) fn forget(&mut self, slot: u32) {
        if let Some((entity, key)) = self.filed.get_mut(slot as usize).and_then(Option::take)
            && let Entry::Occupied(mut holders) = self.holders.entry(key)
            && holders.get_mut().remove(entity)
        {
            holders.remove();
        }
    }
}
