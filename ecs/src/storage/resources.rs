//! One value per type, with a version that tells readers when it changed.

use super::type_map::TypeMap;
use crate::type_info::TypeKey;
use std::any::{Any, TypeId};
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
}

#[derive(Clone, Copy)]
pub struct ResourceId(u32);

/// A box that systems can write through a shared reference to the world.
struct RawBox(NonNull<dyn Any + Send + Sync>);

// SAFETY: it owns a value that is `Send`.
unsafe impl Send for RawBox {}
// SAFETY: the value is `Sync`, and whoever writes through the pointer has proved sole access.
unsafe impl Sync for RawBox {}

impl Drop for RawBox {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and nothing else owns it.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

pub(crate) struct ResourceCell {
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
    /// Of the type `type_id`.
    value: Option<RawBox>,
    /// Set by a write, and folded into `version` when somebody next asks.
    pub(crate) touched: AtomicBool,
    version: u64,
    /// The version at which the value last appeared.
    pub(crate) added_at: u64,
    /// The version of a value that was made only because there was none.
    pub(crate) stopgap_at: u64,
}

impl ResourceCell {
    #[inline]
    pub(crate) fn is_present(&self) -> bool {
        self.value.is_some()
    }

    /// It may be read or written only as the cell's own type.
    #[inline]
    pub(crate) fn pointer<R: Resource>(&self) -> Option<NonNull<R>> {
        debug_assert!(self.type_id == TypeId::of::<R>());
        Some(self.value.as_ref()?.0.cast())
    }

    /// Grows with every change, and is above 0 once there has been a value.
    #[inline]
    pub(crate) fn version(&mut self) -> u64 {
        self.version += u64::from(std::mem::take(self.touched.get_mut()));
        self.version
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    ids: TypeMap,
    pub(crate) cells: Vec<ResourceCell>,
}

impl Resources {
    #[inline]
    pub(crate) fn register<R: Resource>(&mut self) -> ResourceId {
        let type_id = TypeId::of::<R>();
        ResourceId(self.ids.get(type_id).unwrap_or_else(|| self.add_cell(type_id, std::any::type_name::<R>())))
    }

    #[cold]
    fn add_cell(&mut self, type_id: TypeId, name: &'static str) -> u32 {
        let touched = AtomicBool::new(false);
        self.cells.push(ResourceCell { type_id, name, value: None, touched, version: 0, added_at: 0, stopgap_at: 0 });
        self.ids.push(type_id)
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
        let pointer = self.cells[self.ids.get(TypeId::of::<R>())? as usize].pointer::<R>()?;
        // SAFETY: the cell is that of `R`. No system that writes it runs beside one that can call this.
        Some(unsafe { pointer.as_ref() })
    }

    /// The value, and the flag to set when it is written.
    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self) -> Option<(&mut R, &mut bool)> {
        let cell = self.find_mut::<R>()?;
        // SAFETY: the cell is that of `R`, and is borrowed mutably for as long as the result.
        Some((unsafe { cell.pointer::<R>()?.as_mut() }, cell.touched.get_mut()))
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
            None => self.put_back(Box::new(value), false),
        }
    }

    pub(crate) fn take<R: Resource>(&mut self) -> Option<Box<R>> {
        let raw = std::mem::ManuallyDrop::new(self.find_mut::<R>()?.value.take()?);
        // SAFETY: the cell is that of `R`, and its box has given up the value.
        Some(unsafe { Box::from_raw(raw.0.cast::<R>().as_ptr()) })
    }

    /// Stores a value without counting it as added.
    pub(crate) fn put_back<R: Resource>(&mut self, value: Box<R>, changed: bool) {
        let id = self.register::<R>();
        let cell = self.cell_mut(id);
        *cell.touched.get_mut() |= changed;
        cell.value = Some(RawBox(NonNull::from(Box::leak(value) as &mut (dyn Any + Send + Sync))));
    }
}
