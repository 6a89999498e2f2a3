//! What the random systems work on. Every result depends on the order of what went into it.

use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
pub struct Value<const N: usize>(pub u32);

#[derive(Component)]
pub struct Mark;

/// May be dead.
#[derive(Component)]
pub struct Friend(pub Entity);

#[derive(Relation)]
pub struct Pulls(pub u32);

#[derive(Event, Clone, Copy, PartialEq, Debug)]
pub struct Note(pub Entity, pub u32);

/// The hash of a sequence, however that was cut into parts.
#[derive(Resource, PartialEq, Debug)]
pub struct Pot {
    pub hash: u32,
    scale: u32,
}

impl Default for Pot {
    fn default() -> Self {
        Self { hash: 0, scale: 1 }
    }
}

impl Pot {
    pub fn add(&mut self, value: u32) {
        self.merge(Self { hash: value, scale: 0x0100_0193 });
    }
}

impl Merge for Pot {
    fn merge(&mut self, other: Self) {
        self.hash = self.hash.wrapping_mul(other.scale).wrapping_add(other.hash);
        self.scale = self.scale.wrapping_mul(other.scale);
    }
}

#[derive(Resource, Default)]
pub struct Drift(pub f32);

impl Merge for Drift {
    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// The hash of what serial systems saw.
#[derive(Resource, Default, PartialEq, Debug)]
pub struct Journal(pub u32);

pub fn mix(into: u32, value: u32) -> u32 {
    let mixed = (into.rotate_left(7) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    mixed ^ mixed >> 15
}

pub fn id(entity: Entity) -> u32 {
    mix(entity.index(), entity.generation())
}

/// A change to the structure, which `churn` picks by the value of its row.
#[derive(Clone, Copy)]
pub enum Order {
    Despawn,
    SpawnFollower(u32),
    Mark,
    Unmark,
    InsertSecond(u32),
    RemoveSecond,
}

impl Order {
    pub fn pick(value: u32) -> Option<Self> {
        Some(match value % 64 {
            0 => Self::Despawn,
            1 => Self::SpawnFollower(value / 64),
            2 => Self::Mark,
            3 => Self::Unmark,
            4 => Self::InsertSecond(value / 64),
            5 => Self::RemoveSecond,
            _ => return None,
        })
    }
}
