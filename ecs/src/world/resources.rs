//! The world's resources.

use super::World;
use crate::storage::change::{Mark, Mut};
use crate::storage::resources::{Resource, ResourceId};
use crate::type_info::ShortName;
use crate::types::descriptor::Descriptor;
use crate::unwind::HeldPanic;
use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl World {
    /// Stores a resource, in place of any other of its type.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.resources.insert(resource);
    }

    /// Stores `R::default()`, unless the world has an `R` already.
    pub fn init_resource<R: Resource + Default>(&mut self) {
        self.get_resource_or_insert_with(R::default);
    }

    /// The resource, stored first from `make` if the world lacks it.
    pub fn get_resource_or_insert_with<R: Resource>(&mut self, make: impl FnOnce() -> R) -> Mut<'_, R> {
        if !self.contains_resource::<R>() {
            self.insert_resource(make());
            let id = self.resources.register::<R>();
            self.resources.note_stopgap(id);
        }
        self.resource_mut()
    }

    /// Stores a resource from a save, as it is.
    #[cfg(feature = "serde")]
    pub(crate) fn restore_resource<R: Resource>(&mut self, resource: R) {
        self.resources.store(resource);
    }

    pub(crate) fn resource_id<R: Resource>(&mut self) -> ResourceId {
        self.resources.register::<R>()
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.resources.take().map(|boxed| boxed.into_inner())
    }

    /// Whether the world has the resource.
    pub fn contains_resource<R: Resource>(&self) -> bool {
        self.resources.holds(Descriptor::resource::<R>())
    }

    /// The resource, if the world has it.
    #[inline]
    pub fn get_resource<R: Resource>(&self) -> Option<&R> {
        self.resources.get()
    }

    /// The resource, if the world has it. It counts as changed once it is written.
    #[inline]
    pub fn get_resource_mut<R: Resource>(&mut self) -> Option<Mut<'_, R>> {
        self.resources.get_mut().map(|(value, touched)| Mut::new(value, Mark::Resource(touched)))
    }

    /// The resource.
    ///
    /// # Panics
    /// If the world lacks it.
    #[inline]
    #[track_caller]
    pub fn resource<R: Resource>(&self) -> &R {
        let Some(resource) = self.get_resource() else { missing(type_name::<R>()) };
        resource
    }

    /// The resource. It counts as changed once it is written.
    ///
    /// # Panics
    /// If the world lacks it.
    #[inline]
    #[track_caller]
    pub fn resource_mut<R: Resource>(&mut self) -> Mut<'_, R> {
        let Some(resource) = self.get_resource_mut() else { missing(type_name::<R>()) };
        resource
    }

    /// Lends a resource and the rest of the world at once. The resource is out of the world during
    /// the call and back afterwards, also after a panic, and counts as changed.
    ///
    /// An `R` that is inserted during the call replaces the lent one. One that was only made for lack of
    /// it, as by [`init_resource`](Self::init_resource), does so if it is then written.
    ///
    /// # Panics
    /// If the world lacks it.
    #[track_caller]
    pub fn resource_scope<R: Resource, T>(&mut self, scope: impl FnOnce(&mut Self, &mut R) -> T) -> T {
        let Some(mut resource) = self.resources.take::<R>() else { missing(type_name::<R>()) };
        let result = catch_unwind(AssertUnwindSafe(|| scope(self, resource.get_mut())));
        let id = self.resources.register::<R>();
        let cell = self.resources.cell_mut(id);
        let is_stopgap = cell.version() == cell.stopgap_at;
        let (kept, replaced) = match self.resources.take::<R>() {
            Some(inserted) if !is_stopgap => (inserted, Some(resource)),
            stopgap => (resource, stopgap),
        };
        self.resources.put_back(kept);
        let mut panic = HeldPanic::default();
        panic.catch(|| drop(replaced));
        let value = result.unwrap_or_else(|payload| resume_unwind(payload));
        panic.resume();
        value
    }
}

#[cold]
#[track_caller]
pub(crate) fn missing(name: &str) -> ! {
    panic!("the world has no resource `{}`; add it with `insert_resource`", ShortName(name))
}
