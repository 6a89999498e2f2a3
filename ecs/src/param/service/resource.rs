//! `Res` and `ResMut`.

use super::lend::lend;
use super::wrapper::{acts_as_value, reads_as_value};
use crate::param::hoist::{Shared, Unique};
use crate::param::optional::Optional;
use crate::param::site::{Call, Site};
use crate::param::state::{Obstacle, Read, Setup, Start, State};
use crate::param::steps::{Param, Sealed, same_for_all_lanes, stores_back};
use crate::rules::term::Term;
use crate::storage::change::{Mut, Touch};
use crate::storage::held::{FlaggedHold, WriteHold};
use crate::storage::place::Place;
use crate::storage::resources::{News, Resource, ResourceCell, ResourceId, ResourceSeat};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::for_this_run;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct ResourceState {
    seat: ResourceSeat,
    /// These two are as of the last `begin`.
    news: News,
    is_present: bool,
}

impl ResourceState {
    #[inline(never)]
    pub(super) fn new<R: Resource>(setup: &mut Setup<'_>) -> Self {
        let id = setup.world.resource_id::<R>();
        Self::of(setup, id)
    }

    fn of(setup: &mut Setup<'_>, id: ResourceId) -> Self {
        Self { seat: setup.world.follow_resource(setup.reader, id), news: News::default(), is_present: false }
    }

    /// It points at a value of the type that this was made for.
    #[inline(always)]
    pub(super) fn address(&self, world: &World) -> NonNull<u8> {
        self.cell(world).address().expect("`begin` found the resource").cast()
    }

    #[inline(always)]
    fn cell<'w>(&self, world: &'w World) -> &'w ResourceCell {
        world.resource_cells().cell(self.seat.id)
    }
}

impl State for ResourceState {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.news = start.world.give_news(self.seat);
        let cell = self.cell(start.world);
        self.is_present = cell.is_present();
        if self.is_present { Ok(()) } else { Err(Obstacle::MissingResource(cell.ty.name())) }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        if read != Read::Messages {
            world.catch_up_resource(self.seat, read == Read::ByCondition);
        }
    }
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
            /// unless the resource came from a save that does not know this system.
            #[inline(always)]
            pub fn is_added(&self) -> bool {
                self.news.added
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

lend! {
    // SAFETY: it declares a read of the resource, and only reads it.
    unsafe impl [R: Resource] Res<'static, R> => Res<'a, R>, Term::ReadResource(TypeInfo::resource::<R>());
    init |setup| -> ResourceState { ResourceState::new::<R>(setup) }
    open |state, _, world| -> Shared<R> { Shared(state.address(world).cast()) }
    type Context = News;
    type Held = (NonNull<R>, News);

    #[inline(always)]
    unsafe fn context(state: &ResourceState, _: &Site<'_>) -> News {
        state.news
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, news: &mut News, _: Call) -> Self::Held {
        (base.0, *news)
    }

    #[inline(always)]
    unsafe fn item((value, news): &mut Self::Held, _: Call) -> Res<'_, R> {
        // SAFETY: the state was made for `R`, and nothing writes the resource during the run.
        Res { value: unsafe { value.as_ref() }, news: *news }
    }
}

/// Collects whether any call of a span wrote the resource.
pub struct ResourceWrites {
    touch: Touch,
    touched: &'static AtomicBool,
    news: News,
}

impl Drop for ResourceWrites {
    #[inline(always)]
    fn drop(&mut self) {
        if self.touch == Touch::Changed {
            self.touched.store(true, Relaxed);
        }
    }
}

lend! {
    // SAFETY: it declares a write of the resource, which makes a loop serial.
    unsafe impl [R: Resource] ResMut<'static, R> => ResMut<'a, R>, Term::WriteResource(TypeInfo::resource::<R>());
    init |setup| -> ResourceState { ResourceState::new::<R>(setup) }
    open |state, _, world| -> Unique<R> { Unique(state.address(world).cast()) }
    type Context = ResourceWrites;
    type Held = (FlaggedHold<R>, News);
    stores_back!(0);

    #[inline(always)]
    unsafe fn context(state: &ResourceState, site: &Site<'_>) -> ResourceWrites {
        // SAFETY: no system with a `ResMut` has `&mut World`, and a context does not outlive its site.
        let touched = unsafe { for_this_run(&state.cell(site.thread.world.get()).touched) };
        ResourceWrites { touch: Touch::Untouched, touched, news: state.news }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, writes: &mut ResourceWrites, _: Call) -> Self::Held {
        let (place, touch, news) = (Place::new(base.0, 0), writes.touch, writes.news);
        // SAFETY: the state was made for `R`, and the loop is serial and has the resource to itself.
        (unsafe { FlaggedHold::new(WriteHold::new(place), touch, NonNull::from(&mut writes.touch)) }, news)
    }

    #[inline(always)]
    unsafe fn item((held, news): &mut Self::Held, call: Call) -> ResMut<'_, R> {
        ResMut { value: held.get(call.copies()), news: *news }
    }
}

// SAFETY: `begin` has looked for the resource, which no run removes.
unsafe impl<R: Resource> Optional for Res<'static, R> {
    #[inline(always)]
    fn is_present(state: &ResourceState, _: &Site<'_>) -> bool {
        state.is_present
    }
}

// SAFETY: `begin` has looked for the resource, which no run removes.
unsafe impl<R: Resource> Optional for ResMut<'static, R> {
    #[inline(always)]
    fn is_present(state: &ResourceState, _: &Site<'_>) -> bool {
        state.is_present
    }
}
