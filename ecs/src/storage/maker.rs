//! Components whose types are known only at run time: required ones, copies, and those of files.

use super::component::{Components, ReadGuard, Stored};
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
    /// `component` is the id of its type, and the row is reserved in that column and holds no value.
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
        T::STORED_CLONE.expect("it can be cloned")(&tables.read::<T>(original).expect("the row has it"))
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
        let column = tables.column::<T>(at.archetype, component).expect("the archetype has the column");
        // SAFETY: passed on to the caller.
        unsafe { column.at(at.row as usize).write(self.0(tables)) };
    }

    unsafe fn unmake(&self, tables: &Tables, component: ComponentId, at: Location) {
        let column = tables.column::<T>(at.archetype, component).expect("the archetype has the column");
        // SAFETY: passed on to the caller.
        drop(unsafe { column.at(at.row as usize).read() });
    }

    #[cfg(feature = "serde")]
    fn make_many(&self, tables: &Tables, count: usize) -> Box<dyn NewColumn> {
        Box::new((0..count).map(|_| self.0(tables)).collect::<Vec<T>>())
    }
}

impl Tables {
    /// The `T` of a row, if there is one.
    pub(crate) fn read<T: Stored>(&self, at: Location) -> Option<ReadGuard<'_, T>> {
        let column = self.column::<T>(at.archetype, self.components.id::<T>())?;
        // SAFETY: the column is that of `T`, and the row is in use.
        ((at.row as usize) < self[at.archetype].len()).then(|| unsafe { T::Storage::lend(column.at(at.row as usize)) })
    }

    /// Makes values in the row past an archetype's last. If one panics, those before it are dropped.
    ///
    /// # Safety
    /// That row is reserved and empty. Each id is that of its maker's type, and none comes twice.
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
    /// The archetype has a column of this type, with room for the values past its last row.
    unsafe fn move_into(&mut self, tables: &Tables, id: ArchetypeId);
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

    unsafe fn move_into(&mut self, tables: &Tables, id: ArchetypeId) {
        let column = tables.column::<T>(id, tables.components.id::<T>()).expect("it has the column");
        for (value, row) in std::mem::take(self).into_iter().zip(tables[id].len()..) {
            // SAFETY: the id is that of `T`, and the caller vouches for the room.
            unsafe { column.at(row).write(value) };
        }
    }
}
