//! Components whose types are known only at run time: required ones, copies, and those of files.

use super::component::{Components, PlaceOf, ReadGuard, Stored, is_sparse};
use super::entity::Location;
use super::ids::{ArchetypeId, ComponentId};
use super::place::Storage;
use super::tables::Tables;
use super::unwind::HeldPanic;
use std::any::TypeId;
use std::marker::PhantomData;

/// Lists what a component's `#[require(..)]` names.
pub type Requires = Option<fn() -> Vec<Requirement>>;

/// One component of such a list, and how to build it.
pub struct Requirement(Box<dyn Maker>);

impl Requirement {
    pub(crate) fn new<T: Stored>(build: fn() -> T) -> Self {
        Self(maker(move |_| build()))
    }
}

/// A component type, before any world knows it.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) id: TypeId,
    pub(crate) requires: Requires,
}

impl Kind {
    fn of<T: Stored>() -> Self {
        Self { id: TypeId::of::<T>(), requires: T::STORED_REQUIRES }
    }
}

/// What some components require and lack, transitively. It goes breadth first, so the nearest requirement
/// wins, and a cycle ends.
pub(crate) fn required_by(mut kinds: Vec<Kind>) -> Vec<Box<dyn Maker>> {
    let (mut makers, mut next) = (Vec::new(), 0);
    while let Some(&Kind { requires, .. }) = kinds.get(next) {
        next += 1;
        for Requirement(maker) in requires.into_iter().flat_map(|list| list()) {
            if kinds.iter().all(|kind| kind.id != maker.kind().id) {
                kinds.push(maker.kind());
                makers.push(maker);
            }
        }
    }
    makers
}

/// Makes values of one component type. Only this file implements it.
pub(crate) trait Maker: Send + Sync {
    fn kind(&self) -> Kind;
    fn register(&self, components: &mut Components) -> ComponentId;

    /// # Safety
    /// `component` is the id of its type, and the row is reserved in that column and holds no value. If the type is
    /// sparse, that is the row past the end of its set.
    unsafe fn make(&self, tables: &Tables, component: ComponentId, at: Location);

    /// # Safety
    /// `make` has just succeeded with these arguments, and the row does not count yet.
    unsafe fn unmake(&self, tables: &Tables, component: ComponentId, at: Location);

    #[cfg(feature = "serde")]
    fn make_many(&self, tables: &Tables, count: usize) -> Box<dyn NewColumn>;
}

pub(crate) fn maker<T: Stored>(build: impl Fn(&Tables) -> T + Send + Sync + 'static) -> Box<dyn Maker> {
    Box::new(Make(build, PhantomData))
}

/// A maker of copies of the `T` in a row. The type can be cloned.
pub(super) fn copier<T: Stored>(original: Location) -> Box<dyn Maker> {
    maker(move |tables| {
        (T::STORED_CLONE.expect("it can be cloned").one)(&tables.read::<T>(original).expect("the row has it"))
    })
}

struct Make<T, F>(F, PhantomData<fn() -> T>);

impl<T: Stored, F: Fn(&Tables) -> T + Send + Sync> Maker for Make<T, F> {
    fn kind(&self) -> Kind {
        Kind::of::<T>()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    unsafe fn make(&self, tables: &Tables, component: ComponentId, at: Location) {
        let (column, row) = tables.next_row::<T>(at, component);
        // SAFETY: passed on to the caller.
        unsafe { column.at(row).write(self.0(tables)) };
    }

    unsafe fn unmake(&self, tables: &Tables, component: ComponentId, at: Location) {
        let (column, row) = tables.next_row::<T>(at, component);
        // SAFETY: passed on to the caller.
        drop(unsafe { column.at(row).read() });
    }

    #[cfg(feature = "serde")]
    fn make_many(&self, tables: &Tables, count: usize) -> Box<dyn NewColumn> {
        Box::new((0..count).map(|_| self.0(tables)).collect::<Vec<T>>())
    }
}

impl Tables {
    /// The `T` of a row, if there is one.
    pub(crate) fn read<T: Stored>(&self, at: Location) -> Option<ReadGuard<'_, T>> {
        let slot = *self[at.archetype].indices().get(at.row as usize)?;
        let (column, row) = self.find::<T>(self.components.id::<T>(), slot, at)?;
        // SAFETY: the column is that of `T`, and the row is in use.
        Some(unsafe { T::Storage::lend(column.at(row)) })
    }

    #[inline]
    fn next_row<T: Stored>(&self, at: Location, component: ComponentId) -> (PlaceOf<T>, usize) {
        match self.set(component).filter(|_| const { is_sparse::<T>() }) {
            Some(set) => (set.column::<T>(), set.rows.len()),
            None => (self.column::<T>(at.archetype, component).expect("the archetype has the column"), at.row as usize),
        }
    }

    /// Makes room for one more value of each that is sparse.
    #[inline]
    pub(crate) fn reserve_sparse(&mut self, components: &[ComponentId]) {
        components.iter().for_each(|&id| self.components[id].set.iter_mut().for_each(|set| set.reserve_one()));
    }

    /// Gives an entity the sparse values that `prefill` has made, and marks them.
    ///
    /// # Safety
    /// It has just made one of each, and the entity has none.
    #[inline]
    pub(crate) unsafe fn adopt_sparse(&mut self, components: &[ComponentId], slot: u32) {
        for &component in components {
            let set = self.set_mut(component);
            // SAFETY: passed on to the caller.
            unsafe { set.push(slot) };
            set.rows.mark_spawned(set.rows.len() - 1..set.rows.len());
        }
    }

    /// Makes values in the row past an archetype's last. If one panics, those before it are dropped.
    ///
    /// # Safety
    /// That row is reserved and empty, and so is one in the set of each sparse type. Each id is that of its maker's type, and none comes twice.
    #[inline]
    pub(crate) unsafe fn prefill<'m>(
        &self,
        id: ArchetypeId,
        makers: impl Iterator<Item = (ComponentId, &'m dyn Maker)> + Clone,
    ) {
        let (at, mut made) = (Location { archetype: id, row: self[id].len() as u32 }, 0);
        let mut panic = HeldPanic::default();
        panic.catch(|| {
            makers.clone().for_each(|(component, maker)| {
                // SAFETY: passed on to the caller.
                unsafe { maker.make(self, component, at) };
                made += 1;
            });
        });
        if panic.is_held() {
            for (component, maker) in makers.take(made) {
                // SAFETY: it is one of those that were made.
                panic.catch(|| unsafe { maker.unmake(self, component, at) });
            }
            panic.raise();
        }
    }
}

/// A `Vec` of any component type.
#[cfg(feature = "serde")]
pub(crate) trait NewColumn {
    fn kind(&self) -> Kind;
    fn count(&self) -> usize;
    fn register(&self, components: &mut Components) -> ComponentId;
    /// # Safety
    /// There is a value for each slot. Unless the type is sparse, the archetype has a column of it, with room for
    /// the values past its last row.
    unsafe fn move_into(&mut self, tables: &mut Tables, id: ArchetypeId, slots: &[u32]);
}

#[cfg(feature = "serde")]
impl<T: Stored> NewColumn for Vec<T> {
    fn kind(&self) -> Kind {
        Kind::of::<T>()
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    unsafe fn move_into(&mut self, tables: &mut Tables, id: ArchetypeId, slots: &[u32]) {
        if const { is_sparse::<T>() } {
            return self.drain(..).zip(slots).for_each(|(value, &slot)| _ = tables.put(slot, value));
        }
        let column = tables.column::<T>(id, tables.components.id::<T>()).expect("it has the column");
        for (value, row) in std::mem::take(self).into_iter().zip(tables[id].len()..) {
            // SAFETY: the id is that of `T`, and the caller vouches for the room.
            unsafe { column.at(row).write(value) };
        }
    }
}
