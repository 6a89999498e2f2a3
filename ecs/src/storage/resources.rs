//! One value per type, with a version that tells readers when it changed.

use super::cell::SharedCell;
use super::cloning::{Cloner, Consents, Copies, Facts};
use super::type_map::TypeMap;
use super::unwind::HeldPanic;
use crate::type_info::{TypeInfo, TypeKey};
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;

/// Data that a world holds once. Derive it for any `Send + Sync + 'static` type.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource, Default)]
/// struct Score(u32);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`"
)]
pub trait Resource: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const KEY: TypeKey = TypeKey::UNKNOWN;
    #[doc(hidden)]
    const CLONE: Cloner<Self> = None;
    #[doc(hidden)]
    const TRANSIENT: bool = false;
}

#[derive(Clone, Copy)]
pub struct ResourceId(u32);

impl TypeInfo {
    pub(crate) const fn resource<R: Resource>() -> Self {
        Self::of::<R>(R::KEY)
    }
}

pub(crate) struct ResourceCell {
    pub(crate) facts: Facts,
    /// A `SharedCell` of that type.
    value: Option<Box<dyn Any + Send + Sync>>,
    typed: &'static dyn Typed,
    /// Set by a write, and folded into `version` when somebody next asks.
    pub(crate) touched: AtomicBool,
    version: u64,
    /// The version at which the value last appeared.
    pub(crate) added_at: u64,
    /// The version of a value that was made only because there was none.
    pub(crate) stopgap_at: u64,
    /// The version after the last restore.
    pub(crate) restored_at: u64,
}

/// Those of a cell, in a snapshot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Versions([u64; 3]);

/// What a snapshot does with a cell that needs its type.
trait Typed: Send + Sync {
    fn new_copies(&self, consents: &Consents) -> Option<Copies>;
    fn capture(&self, cell: &ResourceCell, into: &mut Copies);
    /// Swaps the value for the copy. False if there is no copy.
    fn swap(&self, cell: &mut ResourceCell, copies: &mut Copies) -> bool;
}

impl<R: Resource> Typed for PhantomData<fn() -> R> {
    fn new_copies(&self, consents: &Consents) -> Option<Copies> {
        consents.clone_of(R::CLONE).map(Copies::new)
    }

    fn capture(&self, cell: &ResourceCell, into: &mut Copies) {
        into.extend(cell.value::<R>().map(SharedCell::get));
    }

    fn swap(&self, cell: &mut ResourceCell, copies: &mut Copies) -> bool {
        let (copies, old) =
            (copies.values::<R>(), cell.value.as_deref_mut().and_then(|it| it.downcast_mut::<SharedCell<R>>()));
        match (copies.first_mut(), old) {
            (None, _) => return false,
            (Some(copy), Some(old)) => std::mem::swap(copy, old.get_mut()),
            (Some(_), None) => cell.value = Some(Box::new(SharedCell::new(copies.swap_remove(0)))),
        }
        true
    }
}

impl ResourceCell {
    #[inline]
    pub(crate) fn is_present(&self) -> bool {
        self.value.is_some()
    }

    #[inline]
    pub(crate) fn value<R: Resource>(&self) -> Option<&SharedCell<R>> {
        self.value.as_deref()?.downcast_ref()
    }

    /// The value's address, without the cost of checking its type. It may be used only as the cell's own.
    #[inline(always)]
    pub(crate) fn address(&self) -> Option<NonNull<()>> {
        Some(NonNull::from(self.value.as_deref()?).cast())
    }

    /// Grows with every change, and is above 0 once there has been a value.
    #[inline]
    pub(crate) fn version(&mut self) -> u64 {
        self.version += u64::from(std::mem::take(self.touched.get_mut()));
        self.version
    }

    pub(crate) fn new_copies(&self, consents: &Consents) -> Option<Copies> {
        self.typed.new_copies(consents)
    }

    pub(crate) fn capture(&mut self, copies: Option<&mut Copies>) -> Versions {
        copies.into_iter().for_each(|copies| self.typed.capture(self, copies));
        Versions([self.version(), self.added_at, self.stopgap_at])
    }

    /// The old value may be left among the copies.
    pub(crate) fn restore(&mut self, Versions(versions): Versions, copies: Option<&mut Copies>, panic: &mut HeldPanic) {
        if !copies.is_some_and(|copies| self.typed.swap(self, copies)) {
            panic.catch(|| drop(self.value.take()));
        }
        (*self.touched.get_mut(), [self.version, self.added_at, self.stopgap_at]) = (false, versions);
        self.note_restore();
    }

    pub(crate) fn note_restore(&mut self) {
        self.restored_at = self.version();
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    ids: TypeMap,
    pub(crate) cells: Vec<ResourceCell>,
    /// Counts the restores, across which versions cannot be compared.
    pub(crate) epoch: u64,
}

impl Resources {
    #[inline]
    pub(crate) fn register<R: Resource>(&mut self) -> ResourceId {
        let type_id = TypeId::of::<R>();
        ResourceId(
            self.ids
                .get(type_id)
                .unwrap_or_else(|| self.add_cell(Facts::of::<R>(R::TRANSIENT), &PhantomData::<fn() -> R>)),
        )
    }

    #[cold]
    fn add_cell(&mut self, facts: Facts, typed: &'static dyn Typed) -> u32 {
        let touched = AtomicBool::new(false);
        self.cells.push(ResourceCell {
            facts,
            value: None,
            typed,
            restored_at: 0,
            touched,
            version: 0,
            added_at: 0,
            stopgap_at: 0,
        });
        self.ids.push(facts.id)
    }

    #[inline]
    pub(crate) fn cell(&self, id: ResourceId) -> &ResourceCell {
        &self.cells[id.0 as usize]
    }

    #[inline]
    pub(crate) fn cell_mut(&mut self, id: ResourceId) -> &mut ResourceCell {
        &mut self.cells[id.0 as usize]
    }

    #[inline]
    fn find_mut<R: Resource>(&mut self) -> Option<&mut ResourceCell> {
        self.cells.get_mut(self.ids.get(TypeId::of::<R>())? as usize)
    }

    #[inline]
    pub(crate) fn get<R: Resource>(&self) -> Option<&R> {
        Some(self.cells[self.ids.get(TypeId::of::<R>())? as usize].value::<R>()?.get())
    }

    /// The value, and the flag to set when it is written.
    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self) -> Option<(&mut R, &mut bool)> {
        let cell = self.find_mut::<R>()?;
        Some((cell.value.as_deref_mut()?.downcast_mut::<SharedCell<R>>()?.get_mut(), cell.touched.get_mut()))
    }

    pub(crate) fn insert<R: Resource>(&mut self, value: R) {
        let id = self.register::<R>();
        let cell = self.cell_mut(id);
        *cell.touched.get_mut() = true;
        if !cell.is_present() {
            cell.added_at = cell.version();
        }
        match self.get_mut::<R>() {
            Some((old, _)) => *old = value,
            None => self.put_back(Box::new(SharedCell::new(value))),
        }
    }

    pub(crate) fn take<R: Resource>(&mut self) -> Option<Box<SharedCell<R>>> {
        self.find_mut::<R>()?.value.take()?.downcast().ok()
    }

    /// Stores a value, which counts as changed but not as added.
    pub(crate) fn put_back<R: Resource>(&mut self, value: Box<SharedCell<R>>) {
        let id = self.register::<R>();
        let cell = self.cell_mut(id);
        *cell.touched.get_mut() = true;
        cell.value = Some(value);
    }
}
