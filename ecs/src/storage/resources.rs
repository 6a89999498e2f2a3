//! One value per type, with a version that tells readers when it changed.

use super::cell::SharedCell;
use super::copies::Copies;
use super::type_map::TypeMap;
use crate::type_info::{TypeInfo, TypeKey};
use crate::types::clones::Cloner;
use crate::types::descriptor::Descriptor;
use crate::types::looks::Looks;
use crate::unwind::HeldPanic;
use slab::Slab;
use std::any::{Any, TypeId};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
    const LOOKS: Looks<Self> = Looks::NONE;
    #[doc(hidden)]
    const TRANSIENT: bool = false;

    /// Turns a value that is being inserted into what the world stores, given the one that it has.
    #[doc(hidden)]
    #[inline(always)]
    fn replacing(self, _old: Option<&Self>) -> Self {
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResourceId(pub(crate) u32);

/// One reader's claim on the news of one resource.
#[derive(Clone, Copy)]
pub struct ResourceSeat {
    pub(crate) id: ResourceId,
    seat: usize,
}

/// The versions of a resource that one reader knows.
#[derive(Clone, Copy)]
pub(crate) struct SeenVersions {
    pub(crate) seen: u64,
    /// That of its last run, which may not yet count as done.
    pub(crate) given: u64,
}

/// What happened to a resource since a system last ran.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct News {
    pub(crate) added: bool,
    pub(crate) changed: bool,
}

impl TypeInfo {
    pub(crate) const fn resource<R: Resource>() -> Self {
        Self::of::<R>(R::KEY)
    }
}

impl Descriptor {
    #[inline(always)]
    pub(crate) const fn resource<R: Resource>() -> &'static Self {
        const { &Self::of_shown::<R>(R::CLONE, R::LOOKS, R::TRANSIENT) }
    }
}

/// A `SharedCell` of a resource.
type Boxed = Box<dyn AnyResource>;

/// A resource of any type, in its cell.
trait AnyResource: Any + Send + Sync {
    fn value(&self) -> &dyn Any;
    fn value_mut(&mut self) -> &mut dyn Any;
}

impl<R: Resource> AnyResource for SharedCell<R> {
    fn value(&self) -> &dyn Any {
        self.get()
    }

    fn value_mut(&mut self) -> &mut dyn Any {
        self.get_mut()
    }
}

/// Takes the first of some copies of a resource.
type BoxCopy = fn(&mut Copies) -> Option<Boxed>;

fn box_copy<R: Resource>(copies: &mut Copies) -> Option<Boxed> {
    Some(Box::new(SharedCell::new(copies.values().pop::<R>()?)))
}

/// The place of one type of resource in a world, with what its readers have seen.
pub(crate) struct ResourceCell {
    pub(crate) ty: &'static Descriptor,
    value: Option<Boxed>,
    box_copy: BoxCopy,
    /// Set by a write, and folded into `version` when somebody next asks.
    pub(crate) touched: AtomicBool,
    version: u64,
    /// The version at which the value last appeared. The next one follows at once, so that a reader can have seen
    /// that it was added but not that it changed.
    added_at: u64,
    /// The version of a value that was made only because there was none.
    pub(crate) stopgap_at: u64,
    /// The version that a new reader has seen: that at which a loaded value appeared, or 0.
    known_at: u64,
    readers: Slab<SeenVersions>,
}

/// The versions of a cell, in a snapshot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Versions([u64; 4]);

impl ResourceCell {
    #[inline]
    pub(crate) fn is_present(&self) -> bool {
        self.value.is_some()
    }

    #[inline]
    pub(crate) fn value<R: Resource>(&self) -> Option<&SharedCell<R>> {
        (self.value.as_deref()? as &dyn Any).downcast_ref()
    }

    /// The value, and the flag to set when it is written.
    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self) -> Option<(&mut R, &mut bool)> {
        let value = (self.value.as_deref_mut()? as &mut dyn Any).downcast_mut::<SharedCell<R>>()?;
        Some((value.get_mut(), self.touched.get_mut()))
    }

    pub(crate) fn as_any(&self) -> Option<&dyn Any> {
        self.value.as_deref().map(AnyResource::value)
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

    /// Counts the value that is about to be stored as changed, and as added if there is none. Gives the present one.
    fn begin_store(&mut self) -> Option<&mut dyn Any> {
        *self.touched.get_mut() = true;
        if !self.is_present() {
            self.added_at = self.version();
        }
        self.value.as_mut().map(|value| value.value_mut())
    }

    fn put(&mut self, value: Boxed) {
        (*self.touched.get_mut(), self.value) = (true, Some(value));
    }

    /// What a reader that has seen a version does not know.
    #[inline]
    pub(crate) fn news_since(&self, seen: u64) -> News {
        News { added: self.added_at > seen, changed: self.version > seen || self.touched.load(Relaxed) }
    }

    /// The reverse, for a value that was just loaded.
    #[cfg(feature = "serde")]
    pub(crate) fn version_before(&mut self, news: News) -> u64 {
        match news {
            News { added: true, .. } => 0,
            News { changed: true, .. } => self.added_at,
            _ => self.version(),
        }
    }

    /// Lets the present value count as changed but not as added, for every reader to come.
    #[cfg(feature = "serde")]
    pub(crate) fn count_as_known(&mut self) {
        self.known_at = self.added_at;
    }

    pub(crate) fn capture(&mut self, copies: Option<&mut Copies>) -> Versions {
        copies.zip(self.value.as_mut()).into_iter().for_each(|(copies, value)| copies.push(value.value_mut()));
        Versions([self.version(), self.added_at, self.stopgap_at, self.known_at])
    }

    /// Swaps the value for a copy. Without one, the value is dropped. The old value may be left among the copies.
    pub(crate) fn put_copy(
        &mut self,
        Versions(versions): Versions,
        copies: Option<&mut Copies>,
        panic: &mut HeldPanic,
    ) {
        match (copies.and_then(|copies| (copies.values().len() > 0).then_some(copies)), &mut self.value) {
            (Some(copies), Some(value)) => copies.values().swap_first(value.value_mut()),
            (Some(copies), None) => self.value = (self.box_copy)(copies),
            (None, _) => panic.catch(|| drop(self.value.take())),
        }
        (*self.touched.get_mut(), [self.version, self.added_at, self.stopgap_at, self.known_at]) = (false, versions);
    }

    /// The same, after which each reader finds the value changed, and added unless it knew of one.
    pub(crate) fn restore(&mut self, versions: Versions, copies: Option<&mut Copies>, panic: &mut HeldPanic) {
        let known_from = if self.is_present() { self.added_at } else { u64::MAX };
        self.put_copy(versions, copies, panic);
        for (_, reader) in &mut self.readers {
            let seen = if reader.seen >= known_from { self.added_at } else { 0 };
            *reader = SeenVersions { seen, given: seen };
        }
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    ids: TypeMap,
    pub(crate) cells: Vec<ResourceCell>,
}

impl Resources {
    #[inline(always)]
    pub(crate) fn register<R: Resource>(&mut self) -> ResourceId {
        self.find_or_add(Descriptor::resource::<R>(), box_copy::<R>)
    }

    fn find_or_add(&mut self, ty: &'static Descriptor, box_copy: BoxCopy) -> ResourceId {
        ResourceId(self.ids.get(ty.id()).unwrap_or_else(|| self.add_cell(ty, box_copy)))
    }

    #[cold]
    fn add_cell(&mut self, ty: &'static Descriptor, box_copy: BoxCopy) -> u32 {
        let touched = AtomicBool::new(false);
        self.cells.push(ResourceCell {
            ty,
            value: None,
            box_copy,
            known_at: 0,
            readers: Slab::new(),
            touched,
            version: 0,
            added_at: 0,
            stopgap_at: 0,
        });
        self.ids.push(ty.id())
    }

    #[inline]
    pub(crate) fn cell(&self, id: ResourceId) -> &ResourceCell {
        &self.cells[id.0 as usize]
    }

    #[inline]
    pub(crate) fn cell_mut(&mut self, id: ResourceId) -> &mut ResourceCell {
        &mut self.cells[id.0 as usize]
    }

    /// Notes that the present value was made only because there was none.
    pub(crate) fn note_stopgap(&mut self, id: ResourceId) {
        let cell = self.cell_mut(id);
        cell.stopgap_at = cell.version();
    }

    pub(crate) fn subscribe(&mut self, id: ResourceId) -> ResourceSeat {
        let cell = self.cell_mut(id);
        ResourceSeat { id, seat: cell.readers.insert(SeenVersions { seen: cell.known_at, given: cell.known_at }) }
    }

    pub(crate) fn unsubscribe(&mut self, ResourceSeat { id, seat }: ResourceSeat) {
        self.cell_mut(id).readers.remove(seat);
    }

    pub(crate) fn versions(&self, ResourceSeat { id, seat }: ResourceSeat) -> SeenVersions {
        self.cell(id).readers[seat]
    }

    pub(crate) fn set_seen(&mut self, ResourceSeat { id, seat }: ResourceSeat, seen: u64) {
        self.cell_mut(id).readers[seat].seen = seen;
    }

    /// The news for a run that begins.
    #[inline]
    pub(crate) fn give_news(&mut self, ResourceSeat { id, seat }: ResourceSeat) -> News {
        let cell = self.cell_mut(id);
        let version = cell.version();
        cell.readers[seat].given = version;
        cell.news_since(cell.readers[seat].seen)
    }

    /// Counts changes as seen: those that the last run was given, or else all so far.
    #[inline]
    pub(crate) fn catch_up(&mut self, ResourceSeat { id, seat }: ResourceSeat, only_given: bool) {
        let cell = self.cell_mut(id);
        let version = cell.version();
        let reader = &mut cell.readers[seat];
        reader.seen = if only_given { reader.given } else { version };
    }

    pub(crate) fn holds(&self, ty: &Descriptor) -> bool {
        self.ids.get(ty.id()).is_some_and(|id| self.cells[id as usize].is_present())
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
        self.find_mut::<R>()?.get_mut()
    }

    pub(crate) fn insert<R: Resource>(&mut self, value: R) {
        let id = self.register::<R>();
        self.store(value.replacing(self.cell(id).value().map(SharedCell::get)));
    }

    #[inline(never)]
    pub(crate) fn store<R: Resource>(&mut self, value: R) {
        let id = self.register::<R>();
        match self.cell_mut(id).begin_store().and_then(<dyn Any>::downcast_mut) {
            Some(old) => *old = value,
            None => self.cell_mut(id).put(Box::new(SharedCell::new(value))),
        }
    }

    pub(crate) fn take<R: Resource>(&mut self) -> Option<Box<SharedCell<R>>> {
        (self.find_mut::<R>()?.value.take()? as Box<dyn Any>).downcast().ok()
    }

    /// Stores a value, which counts as changed but not as added.
    pub(crate) fn put_back<R: Resource>(&mut self, value: Box<SharedCell<R>>) {
        let id = self.register::<R>();
        self.cell_mut(id).put(value);
    }
}
