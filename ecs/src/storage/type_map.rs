//! Maps types to small indices.
//!
//! Every `World::get` starts here. A `TypeId` is already a hash and is known at compile time, so in
//! a sparse open-addressed table a lookup is one load and one comparison.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

pub(crate) struct TypeMap {
    /// A power of two long, and at most a quarter full.
    slots: Box<[Option<(TypeId, u32)>]>,
    len: usize,
}

impl Default for TypeMap {
    fn default() -> Self {
        Self { slots: vec![None; 32].into(), len: 0 }
    }
}

impl TypeMap {
    #[inline]
    pub(crate) fn get(&self, key: TypeId) -> Option<u32> {
        let mut at = hash(key);
        loop {
            let (found, value) = self.slots[at & (self.slots.len() - 1)]?;
            if found == key {
                return Some(value);
            }
            at = at.wrapping_add(1);
        }
    }

    /// Gives a type that is not in the map the next index.
    pub(crate) fn push(&mut self, key: TypeId) -> u32 {
        self.insert(key, self.len as u32)
    }

    /// Gives a type that is not in the map any index, and returns that.
    pub(crate) fn insert(&mut self, key: TypeId, value: u32) -> u32 {
        if (self.len + 1) * 4 > self.slots.len() {
            let larger = vec![None; self.slots.len() * 2].into();
            for (key, value) in std::mem::replace(&mut self.slots, larger).into_iter().flatten() {
                self.place(key, value);
            }
        }
        self.place(key, value);
        self.len += 1;
        value
    }

    fn place(&mut self, key: TypeId, value: u32) {
        let mask = self.slots.len() - 1;
        let mut at = hash(key) & mask;
        while self.slots[at].is_some() {
            at = (at + 1) & mask;
        }
        self.slots[at] = Some((key, value));
    }
}

#[inline]
fn hash(key: TypeId) -> usize {
    struct Fold(u64);
    impl Hasher for Fold {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
        }
        #[inline]
        fn write_u64(&mut self, value: u64) {
            self.0 ^= value;
        }
        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut hasher = Fold(0);
    key.hash(&mut hasher);
    hasher.finish() as usize
}
