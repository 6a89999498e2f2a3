//! The number that `ctx.spawn` returns. An entity gets its id only when the frame's effects are applied, and until then
//! its handle stands for it.

use ecs::Entity;
use std::collections::HashMap;

// A handle is a negative double beyond 2^512, which is neither an id nor a number that a game has use for. Below its tag
// it has the low bits of the frame's number, the number of its call in that frame, and that of its spawn in the call.
const TAG: u64 = 0b1110;
const FRAME_BITS: u32 = 8;
const CALL_BITS: u32 = 28;
const SPAWN_BITS: u32 = 24;

/// The handle of a spawn.
pub(crate) fn handle(frame: u64, call: u32, spawn: u32) -> f64 {
    let parts = [(frame, FRAME_BITS), (call.into(), CALL_BITS), (spawn.into(), SPAWN_BITS)];
    f64::from_bits(parts.iter().fold(TAG, |bits, (part, width)| bits << width | part & ((1 << width) - 1)))
}

#[inline]
pub(crate) fn is_handle(number: f64) -> bool {
    number.to_bits() >> (FRAME_BITS + CALL_BITS + SPAWN_BITS) == TAG
}

/// Whether a handle was given out in this frame, as far as it can tell.
pub(crate) fn is_of_frame(number: f64, frame: u64) -> bool {
    (number.to_bits() ^ handle(frame, 0, 0).to_bits()) >> (CALL_BITS + SPAWN_BITS) == 0
}

/// The entities that the frame has spawned so far, by their handles.
#[derive(Default)]
pub(crate) struct Spawned(HashMap<u64, Entity>);

impl Spawned {
    pub fn insert(&mut self, handle: f64, entity: Entity) {
        self.0.insert(handle.to_bits(), entity);
    }

    /// No entity if that spawn has not happened.
    pub fn get(&self, handle: f64) -> Entity {
        self.0.get(&handle.to_bits()).copied().unwrap_or(Entity::PLACEHOLDER)
    }
}
