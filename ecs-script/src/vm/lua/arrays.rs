//! Copies numbers straight to and from the array part of a Luau table, nearly three times as fast as Luau code can.
//!
//! No API gives that array, so this relies on the layout in Luau's `lobject.h`, which is that of the release
//! that `Cargo.toml` pins. If a `[patch]` brings another, or a feature of mlua widens its values, the host's Luau loops or
//! the API do the work.

use crate::simd::with_wide_vectors;
use mlua::{Table, ffi};
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

const PINNED_RELEASE: &str = "0.740";
const CACHE_LINE: usize = 64;

/// The start of a `LuaTable`.
#[repr(C)]
struct TableHeader {
    _common: [u8; 4],
    readonly: u8,
    _hash: [u8; 3],
    sizearray: c_int,
    _boundary: c_int,
    _metatable: *const c_void,
    array: *mut Slot,
}

/// A `TValue`, with vectors of three floats. What its tag does not cover may be uninitialised.
#[repr(C)]
struct Slot {
    number: std::mem::MaybeUninit<f64>,
    _extra: std::mem::MaybeUninit<c_int>,
    tag: c_int,
}

impl Slot {
    /// A number needs no write barrier. Writing the slot as two whole words lets a loop of these vectorise.
    #[inline(always)]
    fn set(&mut self, number: f64) {
        let words: [u64; 2] = [number.to_bits(), bytemuck::cast([0, ffi::LUA_TNUMBER])];
        // SAFETY: a slot has 16 bytes, and these are a number, a zero and the tag in the order of its fields.
        unsafe { std::ptr::from_mut(self).cast::<[u64; 2]>().write_unaligned(words) };
    }
}

#[inline]
fn is_layout_known() -> bool {
    #[cfg(test)]
    if tests::PRETENDS_ANOTHER_RELEASE.get() {
        return false;
    }
    static IS_CHECKED: LazyLock<bool> = LazyLock::new(|| ffi::luau_version() == Some(PINNED_RELEASE));
    size_of::<mlua::Vector>() == 12 && *IS_CHECKED
}

/// The first `count` slots, if the table is writable and its array part has so many.
///
/// # Safety
/// The address is that of a table. It must be alive, and its VM must not run, while the borrow lasts.
#[inline]
unsafe fn slots<'a>(table: *const c_void, count: usize) -> Option<&'a mut [Slot]> {
    if !is_layout_known() || count == 0 {
        return None;
    }
    // SAFETY: the pointer is to a live `LuaTable`, which has this layout. Its array has `sizearray` slots,
    // and only running the VM could move or touch them.
    unsafe {
        let header = &*table.cast::<TableHeader>();
        (header.readonly == 0 && header.sizearray as usize >= count)
            .then(|| std::slice::from_raw_parts_mut(header.array, count))
    }
}

/// Where some tables keep their items. It only gives hints to the cache, so the tables may have moved since.
#[derive(Default)]
pub(super) struct Arrays(Vec<usize>);

impl Arrays {
    /// More hints for one row would crowd each other out.
    const MOST: usize = 4;

    /// # Safety
    /// The VM must be alive, and must not be running.
    pub unsafe fn add(&mut self, table: &Table) {
        // SAFETY: the caller keeps the VM alive and at rest, and the borrow ends here.
        self.0.extend(unsafe { slots(table.to_pointer(), 1) }.map(|slots| slots.as_ptr().addr()));
        self.0.truncate(Self::MOST);
    }

    /// Starts to load the items of some rows, which count from 0, in each.
    #[inline]
    pub fn prefetch(&self, rows: &[u32]) {
        for array in &self.0 {
            rows.iter().for_each(|&row| prefetch(array + row as usize * size_of::<Slot>()));
        }
    }
}

#[inline]
fn prefetch(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(_address));
    }
}

/// Sets the items from 1 on. Returns whether it did.
///
/// # Safety
/// The VM must be alive, and must not be running.
pub(super) unsafe fn fill<T: Copy + Into<f64>>(table: &Table, values: &[T]) -> bool {
    // SAFETY: the caller keeps the VM alive and at rest, and the borrow ends here.
    let Some(slots) = (unsafe { slots(table.to_pointer(), values.len()) }) else { return false };
    with_wide_vectors(
        #[inline(always)]
        || fill_slots(slots, values),
    );
    true
}

#[inline(always)]
fn fill_slots<T: Copy + Into<f64>>(slots: &mut [Slot], values: &[T]) {
    for (slot, &value) in slots.iter_mut().zip(values) {
        slot.set(value.into());
    }
}

/// Pushes a new list of the items.
///
/// # Safety
/// The state is that of a running C function, with room for two values. It throws if memory runs out.
#[inline]
pub(super) unsafe fn push_list(state: *mut ffi::lua_State, items: impl ExactSizeIterator<Item = f64>) {
    // SAFETY: the caller passes a running C function with room on its stack. The stack keeps the table alive, and
    // nothing runs while its slots are borrowed.
    unsafe {
        ffi::lua_createtable(state, items.len() as c_int, 0);
        let table = ffi::lua_topointer(state, -1);
        let Some(slots) = slots(table, items.len()) else {
            for (item, index) in items.zip(1..) {
                ffi::lua_pushnumber(state, item);
                ffi::lua_rawseti(state, -2, index);
            }
            return;
        };
        // Luau fills its pages downwards, so the next list lies below this one, in memory that has left the cache.
        prefetch(table.addr().wrapping_sub(2 * CACHE_LINE));
        (1..=4).for_each(|line| prefetch(slots.as_ptr().addr().wrapping_sub(line * CACHE_LINE)));
        slots.iter_mut().zip(items).for_each(|(slot, item)| slot.set(item));
    }
}

/// Reads the items from 1 on. Returns whether it did, which it does only if all are numbers.
///
/// # Safety
/// The VM must be alive, and must not be running.
pub(super) unsafe fn drain<T>(table: &Table, values: &mut [T], narrow: impl Fn(f64) -> T) -> bool {
    // SAFETY: the caller keeps the VM alive and at rest, and the borrow ends here.
    let Some(slots) = (unsafe { slots(table.to_pointer(), values.len()) }) else { return false };
    with_wide_vectors(
        #[inline(always)]
        || {
            // One branch for each block, and not for each slot.
            let ((blocks, last), (block_values, last_values)) = (slots.as_chunks::<8>(), values.as_chunks_mut::<8>());
            for (block, values) in blocks.iter().zip(block_values) {
                if !drain_slots(block, values, &narrow) {
                    return false;
                }
            }
            drain_slots(last, last_values, &narrow)
        },
    )
}

#[inline(always)]
fn drain_slots<T>(slots: &[Slot], values: &mut [T], narrow: impl Fn(f64) -> T) -> bool {
    let mut other_tags = 0;
    for slot in slots {
        other_tags |= slot.tag ^ ffi::LUA_TNUMBER;
    }
    if other_tags == 0 {
        for (slot, value) in slots.iter().zip(values) {
            // SAFETY: each tag says that its slot holds a number.
            *value = narrow(unsafe { slot.number.assume_init() });
        }
    }
    other_tags == 0
}

#[cfg(test)]
mod tests {
    use crate::*;
    use ecs::prelude::*;
    use std::cell::Cell;

    thread_local!(pub static PRETENDS_ANOTHER_RELEASE: Cell<bool> = const { Cell::new(false) });

    #[test]
    fn the_pinned_release_is_the_one_whose_layout_is_known() {
        assert!(super::is_layout_known());
    }

    #[test]
    fn both_ways_of_copying_give_the_same() {
        let root = tempfile::tempdir().unwrap();
        let script = r#"system = { query = { read = { "Velocity2D" }, write = { "Position2D", "Shape2D" } } }
            function update(ctx, q)
                for i, speed in q.read.Velocity2D.x do
                    q.write.Position2D.x[i] += speed / 3
                    q.write.Shape2D.color.r[i] -= i
                    q.read.Velocity2D.x[i] = "gone"
                end
            end"#;
        std::fs::write(root.path().join("a.lua"), script).unwrap();
        for pretends in [false, true] {
            PRETENDS_ANOTHER_RELEASE.set(pretends);
            let mut world = World::new();
            world.insert_resource(Scripts::builder(root.path()).build().unwrap());
            let parts = |x: u8| (Transform::default(), Velocity2D { x: x.into(), y: 0.0 }, Shape2D::default());
            world.spawn_batch((1..=37).map(|x| (parts(x), BatchScript::new("a.lua"))));
            let mut schedule = Schedule::builder().add(run_scripts).build().unwrap();
            (0..2).for_each(|_| schedule.tick(&mut world, Default::default()).unwrap());
            for ((transform, shape), x) in world.query::<(&Transform, &Shape2D)>().iter().zip(1..=37_u8) {
                let step = f64::from(x) / 3.0;
                assert_eq!(
                    (transform.position.x, shape.color.r),
                    ((f64::from(step as f32) + step) as f32, 255 - 2 * x)
                );
            }
        }
    }
}
