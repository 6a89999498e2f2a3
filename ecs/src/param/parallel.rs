//! Ways for a threaded loop to produce one result: `Reduce`, `PerWorker` and `Threads`.

use super::hoist::{ByValue, WriteOne};
use super::lanes::Lanes;
use super::resource::{ResourceState, one_written_value};
use super::site::Site;
use super::slot::WriteSlot;
use super::wrapper::acts_as_value;
use super::{MissingResource, Param, Sealed, base_is_slot, no_context};
use crate::access::Term;
use crate::pool::Pool;
use crate::storage::resources::Resource;
use crate::storage::unwind::HeldPanic;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::readers::Reader;
use std::fmt;
use std::ptr::NonNull;

/// A value that partial results can be folded into, for [`Reduce`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be reduced into",
    label = "does not implement `Merge`",
    note = "write `impl Merge for {Self} {{ fn merge(&mut self, other: Self) {{ .. }} }}`"
)]
pub trait Merge: Default {
    /// Takes in a partial result. Merging a default value must change nothing.
    fn merge(&mut self, other: Self);
}

/// A default `R` for each chunk of up to 1,024 entities. After the run they are merged into the resource
/// `R` in chunk order, so even a sum of floats is the same on any number of threads. You insert the
/// resource, and you reset it.
///
/// All partials of a run are held at once, so keep `R` small; big buffers go in a [`PerWorker`].
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Mass(f32);
/// #[derive(Resource, Default)]
/// struct TotalMass(f32);
///
/// impl Merge for TotalMass {
///     fn merge(&mut self, other: Self) { self.0 += other.0; }
/// }
///
/// #[system(parallel)]
/// fn weigh(mass: &Mass, mut total: Reduce<TotalMass>) { total.0 += mass.0; }
/// ```
pub struct Reduce<'a, R> {
    value: &'a mut R,
}
acts_as_value!(Reduce);

impl<R: Resource + Merge> Sealed for Reduce<'static, R> {}
impl<R: Resource + Merge> Param for Reduce<'static, R> {
    const TERM: Term = Term::Reduce(TypeInfo::resource::<R>());
    type State = (ResourceState, Lanes<Vec<R>>);
    one_written_value!(Reduce<R>);

    fn init(world: &mut World, _: &mut Reader) -> Self::State {
        (ResourceState::new::<R>(world), Lanes::one())
    }

    #[inline]
    fn begin((resource, _): &mut Self::State, world: &mut World, _: &Pool) -> Result<(), MissingResource> {
        resource.begin(world)
    }

    fn widen((_, partials): &mut Self::State, lanes: usize) {
        partials.widen(lanes);
    }

    fn publish((_, partials): &mut Self::State, world: &mut World) {
        let mut total = world.resource_mut::<R>();
        for lane in partials.iter_mut() {
            lane.drain(..).for_each(|partial| total.merge(partial));
        }
    }

    fn abort((_, partials): &mut Self::State) {
        drop_all(partials);
    }

    #[inline(always)]
    unsafe fn open((_, partials): &Self::State, site: &Site) -> Self::Base {
        // SAFETY: no other thread has this lane, and the last span's partial is no longer in use.
        let lane = unsafe { partials.pointer(site.lane).as_mut() };
        WriteOne(NonNull::from(lane.push_mut(R::default())))
    }
}

/// Empties every lane after a panic, whatever more panics the destructors bring.
pub(super) fn drop_all<T>(lanes: &mut Lanes<Vec<T>>) {
    let mut ignored = HeldPanic::default();
    for lane in lanes.iter_mut() {
        lane.drain(..).for_each(|value| ignored.catch(|| drop(value)));
    }
}

/// The resource behind [`PerWorker<T>`]: a `T` for each worker that has needed one.
pub struct WorkerLocal<T> {
    init: Box<dyn Fn() -> T + Send + Sync>,
    values: Lanes<Option<T>>,
}

impl<T: Send + Sync + 'static> Resource for WorkerLocal<T> {}

impl<T: Send + Sync + 'static> WorkerLocal<T> {
    /// Makes the first worker's value now, and each other's when that worker first runs.
    pub fn new(init: impl Fn() -> T + Send + Sync + 'static) -> Self {
        let mut values = Lanes::one();
        values.iter_mut().for_each(|first| *first = Some(init()));
        Self { init: Box::new(init), values }
    }

    /// The values so far: at least one.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        // SAFETY: only a `PerWorker` writes through the pointers. It counts as a write to this
        // resource, so nothing that holds `&self` runs in or beside its system.
        (0..self.values.len()).filter_map(|worker| unsafe { self.values.pointer(worker).as_ref() }.as_ref())
    }

    /// The values so far, for writing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut().flatten()
    }
}

impl<T: fmt::Debug + Send + Sync + 'static> fmt::Debug for WorkerLocal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// This worker's `T` in the resource [`WorkerLocal<T>`], for big buffers such as pixels.
///
/// Which worker gets which rows varies. The combined result is deterministic only if the system
/// accumulates with an associative, commutative operation, such as a maximum or an integer sum.
pub struct PerWorker<'a, T> {
    value: &'a mut T,
}
acts_as_value!(PerWorker);

impl<T: Send + Sync + 'static> Sealed for PerWorker<'static, T> {}
impl<T: Send + Sync + 'static> Param for PerWorker<'static, T> {
    const TERM: Term = Term::PerWorker(TypeInfo::resource::<WorkerLocal<T>>());
    type State = ResourceState;
    one_written_value!(PerWorker<T>);

    fn init(world: &mut World, _: &mut Reader) -> ResourceState {
        ResourceState::new::<WorkerLocal<T>>(world)
    }

    fn begin(state: &mut ResourceState, world: &mut World, pool: &Pool) -> Result<(), MissingResource> {
        state.begin(world)?;
        world.resource_mut::<WorkerLocal<T>>().values.widen(pool.threads());
        Ok(())
    }

    #[inline(always)]
    unsafe fn open(state: &ResourceState, site: &Site) -> Self::Base {
        // SAFETY: the state was made for this resource, which the system has to itself, and no other
        // thread has this worker's number.
        let (local, value) = unsafe {
            let local = state.pointer::<WorkerLocal<T>>(site).as_ref();
            (local, local.values.pointer(site.worker).as_mut())
        };
        WriteOne(NonNull::from(value.get_or_insert_with(&local.init)))
    }
}

/// The schedule's thread pool, for a system's own rayon code.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    pool: &'a Pool,
}

impl Threads<'_> {
    /// Runs `work` so that the rayon calls in it use the schedule's pool. Without the `threads`
    /// feature it just calls `work`.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The number of threads in the pool.
    pub fn count(&self) -> usize {
        self.pool.threads()
    }
}

impl fmt::Debug for Threads<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Threads").field("count", &self.count()).finish()
    }
}

impl Sealed for Threads<'static> {}
impl Param for Threads<'static> {
    const TERM: Term = Term::Threads;
    type State = ();
    type Base = ByValue<Self>;
    type Item<'a> = Threads<'a>;
    no_context!();
    base_is_slot!();

    fn init(_: &mut World, _: &mut Reader) {}

    #[inline(always)]
    unsafe fn open((): &(), site: &Site) -> Self::Base {
        ByValue(Threads { pool: site.pool })
    }

    #[inline(always)]
    unsafe fn item(threads: &mut Self::Slot) -> Threads<'_> {
        threads.0
    }
}
