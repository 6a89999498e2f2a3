//! Numbers the keys of some points, in the order in which they come. The points of one key are a group.

use super::index::NO_GROUP;
use crate::storage::Map;
use std::hash::Hash;
use std::hint::select_unpredictable;

/// Most games have so few teams. Comparing with them all is quicker than hashing.
const COMPARED: usize = 4;

pub(crate) struct Groups<K> {
    /// The first keys. While there are fewer, the very first fills the other places.
    first: Option<[K; COMPARED]>,
    later: Map<K, u32>,
    count: u32,
}

impl<K> Default for Groups<K> {
    fn default() -> Self {
        Self { first: None, later: Map::default(), count: 0 }
    }
}

impl<K: Copy + Eq + Hash> Groups<K> {
    /// `NO_GROUP` if no point has the key.
    #[inline(always)]
    pub(crate) fn get(&self, key: &K) -> u32 {
        match self.first.as_ref().map_or(NO_GROUP, |first| among(first, key)) {
            NO_GROUP => self.get_later(key),
            group => group,
        }
    }

    #[inline(never)]
    fn get_later(&self, key: &K) -> u32 {
        self.later.get(key).copied().unwrap_or(NO_GROUP)
    }

    /// Starts anew, and gives each key's group.
    pub(crate) fn number(&mut self, keys: &[K], groups: &mut Vec<u32>) {
        self.later.clear();
        (self.first, self.count) = (keys.first().map(|&key| [key; COMPARED]), 1);
        groups.resize(keys.len(), 0);
        const STRETCH: usize = 64;
        for (keys, groups) in keys.chunks(STRETCH).zip(groups.chunks_mut(STRETCH)) {
            let Some(first) = self.first else { return };
            // This loop has no branch, and so can use vectors.
            groups.iter_mut().zip(keys).for_each(|(group, key)| *group = among(&first, key));
            if groups.contains(&NO_GROUP) {
                groups.iter_mut().zip(keys).for_each(|(group, key)| *group = self.get_or_add(*key));
            }
        }
    }

    fn get_or_add(&mut self, key: K) -> u32 {
        let known = self.get(&key);
        if known != NO_GROUP {
            return known;
        }
        match self.first.as_mut().and_then(|first| first.get_mut(self.count as usize)) {
            Some(place) => *place = key,
            None => _ = self.later.insert(key, self.count),
        }
        self.count += 1;
        self.count - 1
    }
}

#[inline(always)]
fn among<K: Eq>(first: &[K; COMPARED], key: &K) -> u32 {
    (0..COMPARED).rfold(NO_GROUP, |found, group| select_unpredictable(first[group] == *key, group as u32, found))
}
