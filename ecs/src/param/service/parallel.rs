//! Ways for a threaded loop to produce one result: `Reduce`, `PerWorker` and `Threads`.

use super::buffers::Buffers;
use super::lend::{from_base, lend, one_written_value};
use super::resource::ResourceState;
use super::wrapper::acts_as_value;
use crate::param::hoist::{ByValue, Unique};
use crate::param::site::{Call, Site};
use crate::param::state::{Chore, Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes, stores_back};
use crate::pool::Pool;
use crate::rules::term::Term;
use crate::storage::held::WriteHold;
use crate::storage::place::Place;
use crate::storage::resources::Resource;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::for_this_run;
use std::fmt;
use std::marker::PhantomData;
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

/// The resource, and the partial results of each segment.
pub struct Partials<R>(ResourceState, Buffers<Vec<R>>);

impl<R: Resource + Merge> State for Partials<R> {
    const HAS_CHORES: bool = true;

    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.0.begin(start)
    }

    fn publish(&mut self, world: &mut World) {
        let mut total = world.resource_mut::<R>();
        self.1.hand_over_items(|buffer| buffer.drain(..).for_each(|partial| total.merge(partial)));
    }

    fn attend(&mut self, chore: &mut Chore<'_>) {
        self.1.attend(chore);
    }
}

/// The resource behind [`PerWorker<T>`]: a `T` for each worker that has needed one.
pub struct WorkerLocal<T> {
    init: Box<dyn Fn() -> T + Send + Sync>,
    values: Buffers<Option<T>>,
}

impl<T: Send + Sync + 'static> Resource for WorkerLocal<T> {}

impl<T: Send + Sync + 'static> WorkerLocal<T> {
    /// Makes the first worker's value now, and each other's when that worker first runs.
    pub fn new(init: impl Fn() -> T + Send + Sync + 'static) -> Self {
        let mut values = Buffers::one();
        values.iter_mut().for_each(|first| *first = Some(init()));
        Self { init: Box::new(init), values }
    }

    /// The values so far: at least one.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.values.iter().flatten()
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

pub struct Workers<T>(ResourceState, PhantomData<fn() -> T>);

impl<T: Send + Sync + 'static> State for Workers<T> {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.0.begin(start)?;
        start.world.resource_mut::<WorkerLocal<T>>().values.widen(start.pool.threads());
        Ok(())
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

lend! {
    // SAFETY: a call writes only its segment's partial result. The resource is written after the run.
    unsafe impl [R: Resource + Merge] Reduce<'static, R> => Reduce<'a, R>, Term::Reduce(TypeInfo::resource::<R>());
    init |setup| -> Partials<R> { Partials(ResourceState::new::<R>(setup), Buffers::one()) }
    open |state, site| -> Unique<R> {
        // SAFETY: no other thread has this segment, and the last span's partial is no longer in use.
        Unique(NonNull::from(unsafe { state.1.pointer(site.thread.segment).as_mut() }.push_mut(R::default())))
    }
    one_written_value!(Reduce<R>);
}

lend! {
    // SAFETY: it declares the resource, and a call touches only its worker's value.
    unsafe impl [T: Send + Sync + 'static] PerWorker<'static, T> => PerWorker<'a, T>,
        Term::PerWorker(TypeInfo::resource::<WorkerLocal<T>>());
    init |setup| -> Workers<T> { Workers(ResourceState::new::<WorkerLocal<T>>(setup), PhantomData) }
    open |state, site, world| -> Unique<T> {
        // SAFETY: the state was made for this resource, which the system has to itself, and no other
        // thread has this worker's number.
        let (local, value) = unsafe {
            let local = state.0.address(world).cast::<WorkerLocal<T>>().as_ref();
            (local, local.values.pointer(site.thread.worker).as_mut())
        };
        Unique(NonNull::from(value.get_or_insert_with(&local.init)))
    }
    one_written_value!(PerWorker<T>);
}

lend! {
    // SAFETY: it lends only the pool, which may be shared.
    unsafe impl [] Threads<'static> => Threads<'a>, Term::Threads;
    init |_| -> () {}
    open |_, site| -> ByValue<Self> {
        // SAFETY: a base does not outlive its site.
        ByValue(Threads { pool: unsafe { for_this_run(site.thread.pool) } })
    }
    from_base!(|ByValue(threads)| threads);
}
