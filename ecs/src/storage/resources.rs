//! One value per type, with a version that tells readers when it changed.

use super::cell::SharedCell;
use super::type_map::TypeMap;
use crate::type_info::{Cloner, TypeInfo, TypeKey};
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
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
    /// A `SharedCell` of the type `type_id`.
    value: Option<Box<dyn Any + Send + Sync>>,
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
