//! `Res`, `ResMut` and `Local`.

use super::hoist::{ReadOne, WriteOne};
use super::lanes::Lanes;
use super::site::Site;
use super::slot::{FlaggedSlot, WriteSlot};
use super::wrapper::{acts_as_value, reads_as_value};
use super::{MissingResource, Optional, Param, Sealed, no_context};
use crate::access::Term;
use crate::pool::Pool;
use crate::storage::resources::{Resource, ResourceId};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::change::{Mark, Mut};
use crate::world::readers::Reader;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What happened to a resource since a system last ran.
#[derive(Clone, Copy, Default)]
pub struct News {
    added: bool,
    changed: bool,
}

pub struct ResourceState {
    id: ResourceId,
    seen_version: u64,
    news: News,
}

impl ResourceState {
    pub(super) fn new<R: Resource>(world: &mut World) -> Self {
        Self { id: world.resources.register::<R>(), seen_version: 0, news: News::default() }
    }

    #[inline]
    pub(super) fn begin(&mut self, world: &mut World) -> Result<(), MissingResource> {
        let cell = world.resources.cell_mut(self.id);
        self.news = News { changed: cell.version() > self.seen_version, added: cell.added_at > self.seen_version };
        if cell.is_present() { Ok(()) } else { Err(MissingResource(cell.name)) }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World) {
        self.seen_version = world.resources.cell_mut(self.id).version();
    }

    /// It may be used only as the type that the state was made for.
    #[inline(always)]
    pub(super) fn pointer<R: Resource>(&self, site: &Site) -> NonNull<R> {
        site.world().resources.cell(self.id).pointer().expect("`begin` found the resource")
    }
}

/// The members that `Res` and `ResMut` share.
macro_rules! resource_state {
    ($R:ident) => {
        type State = ResourceState;

        fn init(world: &mut World, _: &mut Reader) -> ResourceState {
            ResourceState::new::<$R>(world)
        }

        #[inline]
        fn begin(state: &mut ResourceState, world: &mut World, _: &Pool) -> Result<(), MissingResource> {
            state.begin(world)
        }

        #[inline]
        fn finish(state: &mut ResourceState, world: &mut World) {
            state.catch_up(world);
        }

        #[inline]
        fn discard(state: &mut ResourceState, world: &mut World) {
            state.catch_up(world);
        }
    };
}

macro_rules! resource_wrapper {
    ($Wrapper:ident) => {
        impl<R> $Wrapper<'_, R> {
            /// Whether anything but this system inserted or wrote the resource since this system
            /// last ran. On a first run it is true.
            #[inline(always)]
            pub fn is_changed(&self) -> bool {
                self.news.changed
            }

            /// Whether the resource appeared since this system last ran. On a first run it is true,
            /// unless the resource came from a save.
            #[inline(always)]
            pub fn is_added(&self) -> bool {
                self.news.added
            }
        }

        impl<R: Resource> Sealed for $Wrapper<'static, R> {}

        impl<R: Resource> Optional for $Wrapper<'static, R> {
            #[inline(always)]
            fn is_present(state: &ResourceState, site: &Site) -> bool {
                site.world().resources.cell(state.id).is_present()
            }
        }
    };
}
resource_wrapper!(Res);
resource_wrapper!(ResMut);

/// Reads a resource. If the world lacks it the tick fails, unless this is in an `Option`.
pub struct Res<'a, R> {
    value: &'a R,
    news: News,
}

impl<'a, R> Res<'a, R> {
    /// The plain reference.
    #[inline(always)]
    pub fn into_inner(self) -> &'a R {
        self.value
    }
}

reads_as_value!(Res);

impl<R: Resource> Param for Res<'static, R> {
    const TERM: Term = Term::ReadResource(TypeInfo::resource::<R>());
    type Base = ReadOne<R>;
    type Context = News;
    type Slot = (NonNull<R>, News);
    type Item<'a> = Res<'a, R>;
    resource_state!(R);

    #[inline(always)]
    unsafe fn open(state: &ResourceState, site: &Site) -> Self::Base {
        ReadOne(state.pointer(site))
    }

    #[inline(always)]
    unsafe fn context(state: &ResourceState, _: &Site) -> News {
        state.news
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, news: &mut News, _: usize, _: usize) -> Self::Slot {
        (base.0, *news)
    }

    #[inline(always)]
    unsafe fn item((value, news): &mut Self::Slot) -> Res<'_, R> {
        // SAFETY: the state was made for `R`, and nothing writes the resource during the run.
        Res { value: unsafe { value.as_ref() }, news: *news }
    }
}

/// Writes a resource, which counts as changed once it is written. It makes a loop serial; to sum
/// over threads, use [`Reduce`](crate::Reduce).
pub struct ResMut<'a, R> {
    value: Mut<'a, R>,
    news: News,
}

impl<'a, R> ResMut<'a, R> {
    /// Writes `value` only if it differs from the present one, and says whether it did.
    #[inline(always)]
    pub fn set_if_neq(&mut self, value: R) -> bool
    where
        R: PartialEq,
    {
        self.value.set_if_neq(value)
    }

    /// Counts the resource as changed without writing it.
    #[inline(always)]
    pub fn set_changed(&mut self) {
        self.value.set_changed();
    }

    /// A reference whose writes do not count as changes.
    #[inline(always)]
    pub fn bypass_change_detection(&mut self) -> &mut R {
        self.value.bypass_change_detection()
    }

    /// The plain reference. The resource counts as changed.
    #[inline(always)]
    pub fn into_inner(self) -> &'a mut R {
        self.value.into_inner()
    }
}

acts_as_value!(ResMut);

/// Collects whether any call of a span wrote the resource.
pub struct ResourceWrites {
    written: bool,
    touched: &'static AtomicBool,
    news: News,
}

impl Drop for ResourceWrites {
    #[inline(always)]
    fn drop(&mut self) {
        if self.written {
            self.touched.store(true, Relaxed);
        }
    }
}

impl<R: Resource> Param for ResMut<'static, R> {
    const TERM: Term = Term::WriteResource(TypeInfo::resource::<R>());
    type Base = WriteOne<R>;
    type Context = ResourceWrites;
    type Slot = (FlaggedSlot<R>, News);
    type Item<'a> = ResMut<'a, R>;
    resource_state!(R);

    #[inline(always)]
    unsafe fn open(state: &ResourceState, site: &Site) -> Self::Base {
        WriteOne(state.pointer(site))
    }

    #[inline(always)]
    unsafe fn context(state: &ResourceState, site: &Site) -> ResourceWrites {
        ResourceWrites { written: false, touched: &site.world().resources.cell(state.id).touched, news: state.news }
    }

    #[inline(always)]
    unsafe fn slot(base: Self::Base, writes: &mut ResourceWrites, _: usize, _: usize) -> Self::Slot {
        let (written, news) = (writes.written, writes.news);
        // SAFETY: the state was made for `R`, and the loop is serial and has the resource to itself.
        (unsafe { FlaggedSlot::new(base.0, written, NonNull::from(&mut writes.written)) }, news)
    }

    #[inline(always)]
    unsafe fn item((slot, news): &mut Self::Slot) -> ResMut<'_, R> {
        let (value, written) = slot.get();
        ResMut { value: Mut::new(value, Mark::Flag(written)), news: *news }
    }
}

/// The members of a parameter that wraps a `&mut` to one value, which `open` finds.
macro_rules! one_written_value {
    ($Wrapper:ident<$T:ident>) => {
        type Base = WriteOne<$T>;
        type Slot = WriteSlot<$T>;
        type Item<'a> = $Wrapper<'a, $T>;
        no_context!();

        #[inline(always)]
        unsafe fn slot(base: Self::Base, (): &mut (), _: usize, _: usize) -> Self::Slot {
            // SAFETY: the value belongs to this parameter in this lane or worker alone.
            unsafe { WriteSlot::new(base.0) }
        }

        #[inline(always)]
        unsafe fn item(slot: &mut Self::Slot) -> Self::Item<'_> {
            $Wrapper { value: slot.get() }
        }
    };
}
pub(super) use one_written_value;

/// State that is private to one system and lasts from run to run. It starts as `T::default()`, and
/// makes a loop serial.
pub struct Local<'a, T> {
    value: &'a mut T,
}
acts_as_value!(Local);

impl<T: Default + Send + 'static> Sealed for Local<'static, T> {}
impl<T: Default + Send + 'static> Param for Local<'static, T> {
    const TERM: Term = Term::Local;
    type State = Lanes<T>;
    one_written_value!(Local<T>);

    fn init(_: &mut World, _: &mut Reader) -> Lanes<T> {
        Lanes::one()
    }

    /// The loop is serial, so the lane is the first.
    #[inline(always)]
    unsafe fn open(value: &Lanes<T>, site: &Site) -> Self::Base {
        WriteOne(value.pointer(site.lane))
    }
}
