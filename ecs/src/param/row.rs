//! The parameters of the visited entity: of one row, or for a `per_chunk` system of a piece of a chunk.

use super::site::{Call, Loop, Marks, Site};
use super::state::Setup;
use super::steps::{ByValue, Optional, Param, Sealed, Shared, Unique, same_for_all_lanes, stores_back};
use crate::query::data::{Cells, Has, QueryData};
use crate::query::table::Members;
use crate::rules::term::Term;
use crate::storage::change::{Mark, Mut, Writers};
use crate::storage::component::{Component, PlaceOf, is_sparse, is_split};
use crate::storage::entity::{Entity, Slot};
use crate::storage::held::{FlaggedHold, ReadHold, WriteHold};
use crate::storage::ids::ComponentId;
use crate::storage::place::{FULL_STRIDE, Storage};
use crate::storage::{CHUNK_ROWS, PIECE_ROWS};
use crate::world::access::for_this_run;
use std::borrow::Borrow;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

/// The memory of a span's rows.
type Units<T> = [<<T as Component>::Storage as Storage<T>>::Unit];

/// The members of every parameter that borrows the component `$T`.
macro_rules! component_state {
    ($T:ident) => {
        const SPLIT: bool = is_split::<$T>();
        const COPIES_WIDE_ROWS: bool = !is_split::<$T>() && size_of::<$T>() > 24;
        type State = ComponentId;

        fn init(setup: &mut Setup<'_>) -> ComponentId {
            setup.world.register::<$T>()
        }
    };
}

/// The members of a parameter whose lane is a `$Lane`, which is moved out of the item and lent as one.
macro_rules! own_lane {
    ($Lane:ty, $fits:expr, |$item:ident| $take:expr, |$lane:ident| $lend:expr) => {
        const FITS_LANES: bool = $fits;
        type Lane = $Lane;

        #[inline(always)]
        unsafe fn to_lane($item: Self::Item<'_>) -> $Lane {
            $take
        }

        #[inline(always)]
        unsafe fn lane_item<'a>($lane: &'a mut $Lane, _: &'a mut Self::Held, _: Call) -> Self::Item<'a> {
            $lend
        }
    };
}

macro_rules! optional_component {
    ($($Param:ty $(=> |$lane:ident| $lend:expr)?),*) => {$(
        impl<T: Component> Sealed for $Param {}

        impl<T: Component> Optional for $Param {
            $(
                #[inline(always)]
                unsafe fn optional_lane_item<'a>(
                    lane: &'a mut Option<Self::Lane>,
                    _: &'a mut Option<Self::Held>,
                    _: Call,
                ) -> Option<Self::Item<'a>> {
                    let $lane = lane.as_mut()?;
                    Some($lend)
                }

                #[inline(always)]
                fn has_row(context: &Self::Context, call: Call) -> bool {
                    Borrow::<Finder<T>>::borrow(context).has_row(call)
                }
            )?

            #[inline(always)]
            fn is_present(id: &ComponentId, site: &Site<'_>) -> bool {
                is_sparse::<T>() || site.table().has(*id)
            }
        }
    )*};
}
optional_component!(&'static T => |lane| lane, &'static mut T => |lane| lane, Mut<'static, T> => |lane| flagged(lane));

#[inline(always)]
fn flagged<T>((value, is_written): &mut (T, bool)) -> Mut<'_, T> {
    Mut::new(value, Mark::Flag(is_written))
}

/// # Safety
/// The id is that of `T` in the site's world.
#[inline(always)]
unsafe fn units<T: Component>(id: ComponentId, site: &Site<'_>) -> NonNull<Units<T>> {
    if const { is_sparse::<T>() } {
        // Other threads have other values of the set, so no reference may cover it.
        return NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
    }
    let column = <&T>::fetch(id, site.table()).expect("a loop visits only archetypes with its components").column;
    // SAFETY: the column is of `T`, and the span starts within it.
    unsafe { column.at(site.rows.start) }.units(site.rows.count)
}

#[inline(always)]
fn stride<T: Component>(site: &Site<'_>) -> usize {
    if const { is_split::<T>() } { site.table().world.tables().stride(site.table().id) } else { 0 }
}

/// # Safety
/// The units and the stride are those of the call's span.
#[inline(always)]
unsafe fn place<T: Component>(units: NonNull<Units<T>>, stride: usize, call: Call) -> PlaceOf<T> {
    let first = PlaceOf::<T>::new(units.cast(), if let Loop::Vector = call.within { FULL_STRIDE } else { stride });
    // SAFETY: the row is in use. Rows side by side are in one chunk, and the others count from the start of one.
    unsafe { if let Loop::Plain | Loop::Vector = call.within { first.add(call.offset) } else { first.at(call.offset) } }
}

/// What leads from a call to its value.
pub struct Finder<T: Component> {
    stride: usize,
    /// With the span's first row. It has a value if the type is sparse.
    set: MaybeUninit<(Cells<'static, T>, usize)>,
}

impl<T: Component> Finder<T> {
    /// # Safety
    /// The id is that of `T` in the site's world, and the result does not outlive the site.
    #[inline(always)]
    unsafe fn new(id: ComponentId, site: &Site<'_>) -> Self {
        let mut set = MaybeUninit::uninit();
        if const { is_sparse::<T>() } {
            // SAFETY: passed on to the caller.
            let cells = <&T>::fetch(id, unsafe { for_this_span(site) }.table()).expect("it is registered");
            set.write((cells, site.rows.start));
        }
        Self { stride: stride::<T>(site), set }
    }

    #[inline(always)]
    fn has_row(&self, call: Call) -> bool {
        if const { !is_sparse::<T>() } {
            return true;
        }
        // SAFETY: `new` wrote it, as the type is sparse.
        let (cells, start) = unsafe { self.set.assume_init() };
        <&T as QueryData>::has_row(cells, start + call.offset)
    }

    /// # Safety
    /// The units are those of the call's span.
    #[inline(always)]
    unsafe fn place(&self, units: NonNull<Units<T>>, call: Call) -> PlaceOf<T> {
        // SAFETY: the row is in use, and the caller vouches for the rest.
        unsafe {
            if const { is_sparse::<T>() } {
                let (cells, start) = self.set.assume_init();
                return cells.at(start + call.offset);
            }
            place::<T>(units, self.stride, call)
        }
    }
}

/// # Safety
/// What is made from the result does not outlive the site.
#[inline(always)]
unsafe fn for_this_span<'a>(site: &'a Site<'_>) -> &'a Site<'static> {
    // SAFETY: passed on to the caller.
    unsafe { NonNull::from(site).cast().as_ref() }
}

/// The `Context` of a parameter that only has to find its values.
macro_rules! finder_context {
    ($T:ident) => {
        type Context = Finder<$T>;

        #[inline(always)]
        unsafe fn context(id: &ComponentId, site: &Site<'_>) -> Finder<$T> {
            // SAFETY: `init` got the id for this type, and a context does not outlive its site.
            unsafe { Finder::new(*id, site) }
        }
    };
}

impl<T: Component> Param for &'static T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Shared<Units<T>>;
    type Held = ReadHold<T>;
    type Item<'a> = &'a T;
    own_lane!(
        T,
        ReadHold::<T>::CAN_COPY,
        |item| {
            // SAFETY: what can be copied has no destructor and nothing that changes behind a reference.
            unsafe { ptr::read(item) }
        },
        |lane| lane
    );
    component_state!(T);
    finder_context!(T);

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        Shared(unsafe { units::<T>(*id, site) })
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, finder: &mut Finder<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and nothing writes it.
        unsafe { ReadHold::new(finder.place(base.0, call)) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> &T {
        held.get(call.copies())
    }
}

impl<T: Component> Param for &'static mut T {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Unique<Units<T>>;
    type Held = WriteHold<T, T::Storage>;
    type Item<'a> = &'a mut T;
    own_lane!(
        T,
        WriteHold::<T, T::Storage>::CAN_MOVE,
        |item| {
            // SAFETY: what can be moved has no destructor, and the row waits for the lane.
            unsafe { ptr::read(item) }
        },
        |lane| lane
    );
    stores_back!();
    component_state!(T);
    finder_context!(T);

    /// Marks the rows first, so that a panic loses no mark.
    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        let units = unsafe { units::<T>(*id, site) };
        if !site.of_pairs
            && let Some(marks) = Marks::of::<T>(*id, site)
        {
            std::hint::cold_path();
            marks.mark_all();
        }
        Unique(units)
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, finder: &mut Finder<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and nothing else touches it.
        unsafe { WriteHold::new(finder.place(base.0, call)) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> &mut T {
        held.get(call.copies())
    }

    #[inline(always)]
    unsafe fn from_lane(lane: T, item: &mut T) {
        *item = lane;
    }

    #[inline]
    fn visited(id: &ComponentId, site: &Site<'_>, called: &[bool]) {
        if let Some(marks) = Marks::of::<T>(*id, site) {
            marks.mark_flagged(&called[..site.rows.count.next_multiple_of(64)]);
        }
    }
}

/// The `Mut` context of a span: a byte per row on the stack, committed once.
#[repr(C, align(64))]
pub struct WrittenRows<T: Component> {
    flags: [MaybeUninit<bool>; CHUNK_ROWS],
    /// `None` if nobody watches the component, and once the flags are committed.
    marks: Option<Marks<'static>>,
    finder: Finder<T>,
}

impl<T: Component> Borrow<Finder<T>> for WrittenRows<T> {
    #[inline(always)]
    fn borrow(&self) -> &Finder<T> {
        &self.finder
    }
}

impl<T: Component> WrittenRows<T> {
    /// # Safety
    /// The flag of every row has been stored.
    #[inline(never)]
    unsafe fn commit(&mut self, marks: Marks<'_>) {
        let padded = marks.count().next_multiple_of(64);
        self.flags[marks.count()..padded].fill(MaybeUninit::new(false));
        // SAFETY: the caller stored the flags up to `count`, and the line above the rest.
        marks.mark_flagged(unsafe { self.flags[..padded].assume_init_ref() });
    }
}

impl<T: Component> Drop for WrittenRows<T> {
    /// After a panic it is not known how far the flags go, so every row counts as written.
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(marks) = self.marks {
            marks.mark_all();
        }
    }
}

impl<T: Component> Param for Mut<'static, T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type Base = Unique<Units<T>>;
    type Context = WrittenRows<T>;
    type Held = FlaggedHold<T, T::Storage>;
    type Item<'a> = Mut<'a, T>;
    own_lane!(
        (T, bool),
        <&mut T>::FITS_LANES,
        |item| {
            // SAFETY: as for `&mut T`.
            (unsafe { ptr::read(&*item) }, false)
        },
        |lane| flagged(lane)
    );
    stores_back!();
    component_state!(T);

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        // SAFETY: `init` got the id for `T` from this world.
        Unique(unsafe { units::<T>(*id, site) })
    }

    #[inline(always)]
    unsafe fn context(id: &ComponentId, site: &Site<'_>) -> WrittenRows<T> {
        // A row that lacks an optional sparse value is not held, and stores no flag.
        let flags =
            [const { if is_sparse::<T>() { MaybeUninit::new(false) } else { MaybeUninit::uninit() } }; CHUNK_ROWS];
        // SAFETY: `init` got the id for `T`, and a context does not outlive its site.
        unsafe {
            WrittenRows { flags, marks: Marks::of::<T>(*id, for_this_span(site)), finder: Finder::new(*id, site) }
        }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut WrittenRows<T>, call: Call) -> Self::Held {
        // SAFETY: the row is in use and nothing else touches it, and a span has a flag for each call.
        unsafe {
            let value = WriteHold::new(context.finder.place(base.0, call));
            FlaggedHold::new(value, false, NonNull::from(&mut context.flags).cast().add(call.nth))
        }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Mut<'_, T> {
        held.get(call.copies())
    }

    #[inline(always)]
    unsafe fn from_lane((value, is_written): (T, bool), mut item: Mut<'_, T>) {
        *item.bypass_change_detection() = value;
        if is_written {
            item.set_changed();
        }
    }

    #[inline(always)]
    unsafe fn close(context: &mut WrittenRows<T>) {
        if let Some(marks) = context.marks.take() {
            // SAFETY: each row stored its flag when it was held. Those of a sparse type were all stored at the start.
            unsafe { context.commit(marks) };
        }
    }
}

impl Sealed for Entity {}
impl Param for Entity {
    const TERM: Term = Term::Entity;
    type State = ();
    type Base = Shared<[u32]>;
    type Context = &'static [Slot];
    type Held = Self;
    own_lane!(Self, true, |entity| entity, |lane| *lane);
    type Item<'a> = Self;

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn open((): &(), site: &Site<'_>) -> Self::Base {
        Shared(NonNull::from(&site.table().slots()[site.rows.start..]))
    }

    #[inline(always)]
    unsafe fn context((): &(), site: &Site<'_>) -> Self::Context {
        // SAFETY: a context does not outlive its site.
        unsafe { for_this_run(&site.table().world.entity_slots().slots[..]) }
    }

    #[inline(always)]
    unsafe fn hold(indices: Self::Base, slots: &mut Self::Context, call: Call) -> Self {
        // SAFETY: the row is in use.
        unsafe { <Self as QueryData>::item((indices.0.as_ref(), slots), call.offset, Writers::One) }
    }

    #[inline(always)]
    unsafe fn item(entity: &mut Self, _: Call) -> Self {
        *entity
    }
}

impl<T: Component> Sealed for Has<T> {}
impl<T: Component> Param for Has<T> {
    const TERM: Term = <Self as QueryData>::TERM;
    type State = ComponentId;
    type Base = ByValue<bool>;
    /// With the span's first row.
    type Context = (Members<'static>, usize);
    type Held = Self;
    type Item<'a> = Self;
    own_lane!(Self, true, |has| has, |lane| *lane);

    fn init(setup: &mut Setup<'_>) -> ComponentId {
        setup.world.register::<T>()
    }

    #[inline(always)]
    unsafe fn open(id: &ComponentId, site: &Site<'_>) -> Self::Base {
        ByValue(site.table().has(*id))
    }

    #[inline(always)]
    unsafe fn context(id: &ComponentId, site: &Site<'_>) -> Self::Context {
        // SAFETY: a context does not outlive its site.
        (Members::of::<T>(*id, unsafe { for_this_span(site) }.table()), site.rows.start)
    }

    #[inline(always)]
    unsafe fn hold(has: Self::Base, (members, start): &mut Self::Context, call: Call) -> Self {
        // SAFETY: it borrows nothing.
        Self::new(unsafe { <Self as QueryData>::item((has.0, *members), *start + call.offset, Writers::One) })
    }

    #[inline(always)]
    unsafe fn item(has: &mut Self, _: Call) -> Self {
        *has
    }
}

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
        // SAFETY: the room has a `T` for each of the rows, and the caller vouches for the rest.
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
        impl<T: Component> Param for &'static $($mutable)? [T] {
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
                // SAFETY: the same state and the same promises as for one row.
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
impl Param for &'static [Entity] {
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
