//! Parameters of `per_chunk` systems, which get one call for a piece of a chunk.

use super::hoist::{ByValue, ReadColumn, WriteColumn};
use super::row::{component_state, optional_component};
use super::site::Site;
use super::{Optional, Param, Sealed};
use crate::access::Term;
use crate::storage::CHUNK_ROWS;
use crate::storage::component::{Component, ComponentId};
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::readers::Reader;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

optional_component!(&'static [T], &'static mut [T]);

macro_rules! impl_slice {
    ($Column:ident, $borrow:ident $(, $mutable:tt)?) => {
        impl<T: Component> Param for &'static $($mutable)? [T] {
            const TERM: Term = Term::Slice(&<&'static $($mutable)? T>::TERM);
            type Base = $Column<T>;
            type Context = usize;
            type Slot = NonNull<[T]>;
            type Item<'a> = &'a $($mutable)? [T];
            component_state!(T);

            #[inline(always)]
            unsafe fn open(id: &'static ComponentId, site: &Site) -> Self::Base {
                // SAFETY: the same state and the same promises as for one row.
                unsafe { <&'static $($mutable)? T>::open(id, site) }
            }

            #[inline(always)]
            unsafe fn context(_: &ComponentId, site: &Site) -> usize {
                site.rows.count
            }

            #[inline(always)]
            unsafe fn slot(base: Self::Base, rows: &mut usize, _: usize, _: usize) -> Self::Slot {
                NonNull::slice_from_raw_parts(base.0, *rows)
            }

            #[inline(always)]
            unsafe fn item(rows: &mut Self::Slot) -> Self::Item<'_> {
                // SAFETY: the access check allows slices only where no span is listed.
                unsafe { rows.$borrow() }
            }
        }
    };
}
impl_slice!(ReadColumn, as_ref);
impl_slice!(WriteColumn, as_mut, mut);

/// An archetype keeps only slot indices, so the handles are put together here.
pub struct ChunkEntities {
    entities: [MaybeUninit<Entity>; CHUNK_ROWS],
    len: usize,
}

impl Sealed for &'static [Entity] {}
impl Param for &'static [Entity] {
    const TERM: Term = Term::Slice(&Term::Entity);
    type State = ();
    type Base = ByValue<()>;
    type Context = ChunkEntities;
    type Slot = NonNull<[MaybeUninit<Entity>]>;
    type Item<'a> = &'a [Entity];

    fn init(_: &mut World, _: &mut Reader) {}

    #[inline(always)]
    unsafe fn open((): &(), _: &Site) -> Self::Base {
        ByValue(())
    }

    #[inline(always)]
    unsafe fn context((): &(), site: &Site) -> ChunkEntities {
        let (table, len) = (site.table(), site.rows.count);
        let mut chunk = ChunkEntities { entities: [const { MaybeUninit::uninit() }; CHUNK_ROWS], len };
        for (entity, &index) in chunk.entities.iter_mut().zip(&table.archetype.indices()[site.rows.start..][..len]) {
            entity.write(table.world.entities.at(index));
        }
        chunk
    }

    #[inline(always)]
    unsafe fn slot(_: Self::Base, chunk: &mut ChunkEntities, _: usize, _: usize) -> Self::Slot {
        NonNull::from(&chunk.entities[..chunk.len])
    }

    #[inline(always)]
    unsafe fn item(entities: &mut Self::Slot) -> &[Entity] {
        // SAFETY: `context` wrote these, and outlives the slot.
        unsafe { entities.as_ref().assume_init_ref() }
    }
}
