//! `&[T]`, `&mut [T]` and `&[Entity]`: a piece of a chunk, for a `per_chunk` system.

use super::finder::{Units, place, stride};
use super::members::{component_state, optional_component};
use crate::param::hoist::{ByValue, Shared, Unique};
use crate::param::optional::Optional;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed, same_for_all_lanes, stores_back};
use crate::rules::term::Term;
use crate::storage::PIECE_ROWS;
use crate::storage::component::{Component, PlaceOf, is_sparse, is_split};
use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::storage::place::Storage;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

optional_component!(&'static [T], &'static mut [T]);

/// The rows of a piece, with room for a copy of them if they are split.
pub struct Piece<T: Component> {
    room: MaybeUninit<<T::Storage as Storage<T>>::Piece>,
    rows: usize,
    stride: usize,
}

/// A piece's values side by side. A copy that may be written has a place to go back to.
pub struct HeldPiece<T: Component> {
    values: NonNull<[T]>,
    store_to: Option<PlaceOf<T>>,
}

impl<T: Component> Piece<T> {
    /// # Safety
    /// The units are those of this piece, of `PIECE_ROWS` at most. As long as the result lives they may be read,
    /// and written if `writes`, and the piece stays where it is.
    #[inline(always)]
    unsafe fn hold(&mut self, units: NonNull<Units<T>>, call: Call, writes: bool) -> HeldPiece<T> {
        if !is_split::<T>() {
            return HeldPiece { values: NonNull::slice_from_raw_parts(units.cast(), self.rows), store_to: None };
        }
        let copy = NonNull::from(&mut self.room).cast::<T>();
        // SAFETY: the room has a `T` for each of the rows, and the caller gives units that may be read.
        unsafe {
            let first = place::<T>(units, self.stride, call);
            (0..self.rows).for_each(|row| copy.add(row).write(first.add(row).read()));
            HeldPiece { values: NonNull::slice_from_raw_parts(copy, self.rows), store_to: writes.then_some(first) }
        }
    }
}

impl<T: Component> HeldPiece<T> {
    #[inline(always)]
    fn store_back(&mut self) {
        if let Some(first) = self.store_to {
            // SAFETY: each value goes back to where `hold` took it from.
            (0..self.values.len())
                .for_each(|row| unsafe { first.add(row).write(self.values.cast::<T>().add(row).read()) });
        }
    }
}

macro_rules! impl_slice {
    ($Base:ident, $writes:literal, $borrow:ident $(, $mutable:tt)?) => {
        // SAFETY: it declares what the same borrow of one row does, and touches only the rows of the site's piece.
        unsafe impl<T: Component> Param for &'static $($mutable)? [T] {
            const TERM: Term = Term::Slice(&<&'static $($mutable)? T as Param>::TERM, if is_split::<T>() { size_of::<T>() } else { 0 });
            type Base = $Base<Units<T>>;
            type Context = Piece<T>;
            type Held = HeldPiece<T>;
            type Item<'a> = &'a $($mutable)? [T];
            component_state!(T);
            stores_back!();
            same_for_all_lanes!();

            #[inline(always)]
            unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
                // SAFETY: the state is that of one row's borrow, and the caller has the duties of a loop.
                unsafe { <&'static $($mutable)? T>::open(id, site) }
            }

            #[inline(always)]
            unsafe fn context(_: &ComponentId, site: &Site<'_>) -> Piece<T> {
                assert!(site.rows.count <= PIECE_ROWS);
                Piece { room: MaybeUninit::uninit(), rows: site.rows.count, stride: stride::<T>(site) }
            }

            #[inline(always)]
            unsafe fn hold(base: Self::Base, piece: &mut Piece<T>, call: Call) -> Self::Held {
                // SAFETY: the access rules allow slices only where no span is listed, and there is one call.
                unsafe { piece.hold(base.0, call, $writes) }
            }

            #[inline(always)]
            unsafe fn item(held: &mut Self::Held, _: Call) -> Self::Item<'_> {
                // SAFETY: they are the rows that `open` found, or a copy in the context.
                unsafe { held.values.$borrow() }
            }
        }
    };
}
impl_slice!(Shared, false, as_ref);
impl_slice!(Unique, true, as_mut, mut);

/// An archetype keeps only slot indices, so the handles are put together here.
pub struct PieceEntities {
    entities: [MaybeUninit<Entity>; PIECE_ROWS],
    len: usize,
}

impl Sealed for &'static [Entity] {}
// SAFETY: it reads only ids, which no loop changes, and its item borrows the context.
unsafe impl Param for &'static [Entity] {
    const TERM: Term = Term::Slice(&Term::Entity, 0);
    type State = ();
    type Base = ByValue<()>;
    type Context = PieceEntities;
    type Held = NonNull<[MaybeUninit<Entity>]>;
    type Item<'a> = &'a [Entity];
    same_for_all_lanes!();

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn open((): &(), _: &Site<'_>) -> Self::Base {
        ByValue(())
    }

    #[inline(always)]
    unsafe fn context((): &(), site: &Site<'_>) -> PieceEntities {
        let (table, len) = (site.table(), site.rows.count);
        let mut piece = PieceEntities { entities: [const { MaybeUninit::uninit() }; PIECE_ROWS], len };
        for (entity, &index) in piece.entities.iter_mut().zip(&table.slots()[site.rows.start..][..len]) {
            entity.write(table.world.entity_slots().at(index));
        }
        piece
    }

    #[inline(always)]
    unsafe fn hold(_: Self::Base, piece: &mut PieceEntities, _: Call) -> Self::Held {
        NonNull::from(&piece.entities[..piece.len])
    }

    #[inline(always)]
    unsafe fn item(entities: &mut Self::Held, _: Call) -> &[Entity] {
        // SAFETY: `context` wrote these, and outlives the call.
        unsafe { entities.as_ref().assume_init_ref() }
    }
}
