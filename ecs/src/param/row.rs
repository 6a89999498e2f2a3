//! Parameters that belong to the visited entity.

use super::hoist::{ByValue, ReadColumn, WriteColumn};
use super::site::{RowMask, Rows, Site};
use super::slot::{FlaggedSlot, ReadSlot, WriteSlot};
use super::{Optional, Param, Sealed, base_is_slot, no_context};
use crate::access::Term;
use crate::query::data::{Has, QueryData};
use crate::storage::component::{Component, ComponentId};
use crate::storage::dirty::DirtyRows;
use crate::storage::entity::{Entity, Slot};
use crate::storage::{CHUNK_ROWS, ReaderId};
use crate::world::World;
use crate::world::change::{Mark, Mut};
use crate::world::readers::Reader;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// The `State` of a parameter about the component `$T`.
macro_rules! component_state {
    ($T:ident) => {
        type State = ComponentId;

        fn init(world: &mut World, _: &mut Reader) -> ComponentId {
            world.components.register::<$T>()
        }
    };
}
pub(super) use component_state;

macro_rules! optional_component {
    ($($Param:ty),*) => {$(
        impl<T: Component> Sealed for $Param {}

        impl<T: Component> Optional for $Param {
            #[inline(always)]
            fn is_present(id: &ComponentId, site: &Site) -> bool {
                site.has(*id)
            }
        }
    )*};
}
pub(super) use optional_component;
optional_component!(&'static T, &'static mut T, Mut<'static, T>);

/// # Safety
/// The id is that of `T` in the site's world.
#[inline(always)]
unsafe fn first_row<T>(id: ComponentId, site: &Site) -> NonNull<T> {
    // SAFETY: the column is of `T`, and the span starts within it.
    unsafe { site.values::<T>(id).add(site.rows.start) }
}

impl<T: Component> Param for &'static T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = ReadColumn<T>;
    type Slot = ReadSlot<T>;
    type Item<'a> = &'a T;
    component_state!(T);
    no_context!();

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        ReadColumn(unsafe { first_row(*id, site) })
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, (): &mut (), offset: usize, _: usize) -> Self::Slot {
        // SAFETY: the row is in use, and nothing writes it.
        unsafe { ReadSlot::new(base.0.add(offset)) }
    }

    #[inline(always)]
    unsafe fn item(slot: &mut Self::Slot) -> &T {
        slot.get()
    }
}

impl<T: Component> Param for &'static mut T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = WriteColumn<T>;
    type Slot = WriteSlot<T>;
    type Item<'a> = &'a mut T;
    component_state!(T);
    no_context!();

    /// Marks the rows first, so that a panic loses no mark.
    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        let first = unsafe { first_row(*id, site) };
        let archetype = site.table().archetype;
        if archetype.is_observed() && site.visits_all {
            std::hint::cold_path();
            mark_all(site.rows, archetype.change_readers(*id), site.reader);
        }
        WriteColumn(first)
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, (): &mut (), offset: usize, _: usize) -> Self::Slot {
        // SAFETY: the row is in use, and nothing else touches it.
        unsafe { WriteSlot::new(base.0.add(offset)) }
    }

    #[inline(always)]
    unsafe fn item(slot: &mut Self::Slot) -> &mut T {
        slot.get()
    }

    #[inline]
    unsafe fn visited(id: &ComponentId, site: &Site, called: &[bool]) {
        let readers = site.change_readers(*id);
        if !readers.is_empty() {
            site.rows.mark(readers, site.reader, &pack(&called[..site.rows.count.next_multiple_of(64)]));
        }
    }
}

#[inline(never)]
fn mark_all(rows: Rows, readers: &[DirtyRows], writer: ReaderId) {
    if !readers.is_empty() {
        rows.mark(readers, writer, &rows.all());
    }
}

/// The length is a multiple of 64.
fn pack(flags: &[bool]) -> RowMask {
    let mut mask = RowMask::default();
    for (word, flags) in mask.iter_mut().zip(flags.as_chunks::<64>().0) {
        for (at, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
            // The product gathers the low bit of each byte in its top byte.
            let bits = u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            *word |= bits << (at * 8);
        }
    }
    mask
}

/// The `Mut` context of a span: a byte per row on the stack, committed once.
#[repr(C, align(64))]
pub struct WrittenRows {
    flags: [MaybeUninit<bool>; CHUNK_ROWS],
    /// Empty if nobody watches the component, and once the flags are committed.
    readers: &'static [DirtyRows],
    writer: ReaderId,
    rows: Rows,
}

impl WrittenRows {
    /// # Safety
    /// The flag of every row has been stored.
    #[inline(never)]
    unsafe fn commit(&mut self) {
        let padded = self.rows.count.next_multiple_of(64);
        self.flags[self.rows.count..padded].fill(MaybeUninit::new(false));
        // SAFETY: the caller stored the flags up to `count`, and the line above the rest.
        let flags = unsafe { self.flags[..padded].assume_init_ref() };
        self.rows.mark(std::mem::take(&mut self.readers), self.writer, &pack(flags));
    }
}

impl Drop for WrittenRows {
    /// After a panic it is not known how far the flags go, so every row counts as written.
    #[inline(always)]
    fn drop(&mut self) {
        if !self.readers.is_empty() {
            mark_all(self.rows, self.readers, self.writer);
        }
    }
}

impl<T: Component> Param for Mut<'static, T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = WriteColumn<T>;
    type Context = WrittenRows;
    type Slot = FlaggedSlot<T>;
    type Item<'a> = Mut<'a, T>;
    component_state!(T);

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        WriteColumn(unsafe { first_row(*id, site) })
    }

    #[inline(always)]
    unsafe fn context(id: &ComponentId, site: &Site) -> WrittenRows {
        let flags = [const { MaybeUninit::uninit() }; CHUNK_ROWS];
        WrittenRows { flags, readers: site.change_readers(*id), writer: site.reader, rows: site.rows }
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, context: &mut WrittenRows, offset: usize, nth: usize) -> Self::Slot {
        // SAFETY: the row is in use and nothing else touches it, and a span has a flag for each call.
        unsafe { FlaggedSlot::new(base.0.add(offset), false, NonNull::from(&mut context.flags).cast().add(nth)) }
    }

    #[inline(always)]
    unsafe fn item(slot: &mut Self::Slot) -> Mut<'_, T> {
        let (value, written) = slot.get();
        Mut::new(value, Mark::Flag(written))
    }

    #[inline(always)]
    unsafe fn close(context: &mut WrittenRows) {
        if !context.readers.is_empty() {
            // SAFETY: every row has had a slot, which stored its flag.
            unsafe { context.commit() };
        }
    }
}

impl Sealed for Entity {}
impl Param for Entity {
    const TERM: Term = Term::Entity;
    type State = ();
    type Base = ReadColumn<u32>;
    type Context = &'static [Slot];
    type Slot = Self;
    type Item<'a> = Self;

    fn init(_: &mut World, _: &mut Reader) {}

    #[inline(always)]
    unsafe fn open((): &(), site: &Site) -> Self::Base {
        ReadColumn(NonNull::from(&site.table().archetype.indices()[site.rows.start..]).cast())
    }

    #[inline(always)]
    unsafe fn context((): &(), site: &Site) -> Self::Context {
        &site.world().entities.slots
    }

    #[inline(always)]
    unsafe fn slot(indices: Self::Base, slots: &mut Self::Context, offset: usize, _: usize) -> Self {
        // SAFETY: the row is in use, and so holds the index of a slot.
        unsafe {
            let index = indices.0.add(offset).read();
            slots.get_unchecked(index as usize).entity(index)
        }
    }

    #[inline(always)]
    unsafe fn item(entity: &mut Self) -> Self {
        *entity
    }
}

impl<T: Component> Sealed for Has<T> {}
impl<T: Component> Param for Has<T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = ByValue<bool>;
    type Item<'a> = Self;
    component_state!(T);
    no_context!();
    base_is_slot!();

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site) -> Self::Base {
        ByValue(site.has(*id))
    }

    #[inline(always)]
    unsafe fn item(has: &mut Self::Slot) -> Self {
        Self::new(has.0)
    }
}
