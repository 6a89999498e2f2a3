//! How a loop lends each service to a call. All else about a service is safe code, in its own file.

use super::commands::{CommandLane, CommandState, Commands, Spawns};
use super::composite::{Composite, Fields};
use super::lanes::Lanes;
use super::messages::{EventReader, EventWriter, LogCursor, Outbox, RemovedComponents, RemovedRelations};
use super::nearby::{Nearby, NearbyState, Sample};
use super::outlet::{Drain, Outlet, Slots};
use super::parallel::{Merge, Partials, PerWorker, Reduce, Threads, WorkerLocal, Workers};
use super::queries::{QueryState, Single};
use super::random::{Random, RandomState, Seed};
use super::resource::{Local, LocalState, Res, ResMut, ResourceState};
use super::targeted::{Aims, On, Targeted};
use crate::near::Point;
use crate::param::site::{Call, Loop, Site};
use crate::param::state::{DiscoveryTarget, Setup};
use crate::param::steps::{
    ByValue, Optional, Param, Sealed, Shared, Unique, holds_base, no_context, same_for_all_lanes, stores_back,
};
use crate::query::Query;
use crate::query::data::QueryData;
use crate::query::filter::QueryFilter;
use crate::query::iter::{Count, Matches, Only};
use crate::query::matcher::{Found, States};
use crate::query::table::Table;
use crate::rules::term::Term;
use crate::storage::component::Component;
use crate::storage::cursor::Batch;
use crate::storage::entity::{Entity, Location};
use crate::storage::held::{FlaggedHold, WriteHold};
use crate::storage::pairs::{Relation, Removal};
use crate::storage::place::Place;
use crate::storage::resources::{News, Resource};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::{WorldCell, for_this_run};
use crate::world::events::Event;
use crate::world::locals::LocalCell;
use crate::world::relations::PairReader;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Implements `Param`, given the members and how to make the state and the base.
///
/// `$world` is the world, shared for as long as the span lasts. That holds because a system with `&mut World`
/// has no parameter that names it, and runs alone.
macro_rules! lend {
    (
        [$($generics:tt)*] $Param:ty => $Item:ty, $term:expr;
        init |$setup:pat_param| -> $State:ty $init:block
        open |$state:pat_param, $site:pat_param $(, $world:ident)?| -> $Base:ty $open:block
        $($members:item)*
    ) => {
        impl<$($generics)*> Sealed for $Param {}
        impl<$($generics)*> Param for $Param {
            const TERM: Term = $term;
            type State = $State;
            type Base = $Base;
            type Item<'a> = $Item;
            same_for_all_lanes!();

            fn init($setup: &mut Setup<'_>) -> $State $init

            #[inline(always)]
            unsafe fn open($state: &$State, site: &Site<'_>) -> $Base {
                // SAFETY: see above. A base does not outlive its site.
                $(let $world = unsafe { for_this_run(site.seat.world.get()) };)?
                let $site = site;
                $open
            }

            $($members)*
        }
    };
}

/// The members of a parameter that is made from its base alone.
macro_rules! from_base {
    (|$base:pat_param| $item:expr) => {
        no_context!();
        holds_base!();

        #[inline(always)]
        unsafe fn item(&mut $base: &mut Self::Held, _: Call) -> Self::Item<'_> {
            $item
        }
    };
}

/// The members of a parameter that wraps a `&mut` to one value, which belongs to its lane or worker alone.
macro_rules! one_written_value {
    ($Wrapper:ident<$T:ident>) => {
        type Held = WriteHold<$T>;
        stores_back!();
        no_context!();

        #[inline(always)]
        unsafe fn hold(base: Self::Base, (): &mut (), _: Call) -> Self::Held {
            // SAFETY: no other thread has this lane or this worker.
            unsafe { WriteHold::new(Place::new(base.0, 0)) }
        }

        #[inline(always)]
        unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
            $Wrapper { value: held.get(call.copies()) }
        }
    };
}

/// It may be used only as the type that the state was made for.
#[inline(always)]
fn resource<R>(state: &ResourceState, world: &World) -> NonNull<R> {
    state.cell(world).address().expect("`begin` found the resource").cast()
}

lend! {
    [R: Resource] Res<'static, R> => Res<'a, R>, Term::ReadResource(TypeInfo::resource::<R>());
    init |setup| -> ResourceState { ResourceState::new::<R>(setup) }
    open |state, _, world| -> Shared<R> { Shared(resource(state, world)) }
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

lend! {
    [R: Resource] ResMut<'static, R> => ResMut<'a, R>, Term::WriteResource(TypeInfo::resource::<R>());
    init |setup| -> ResourceState { ResourceState::new::<R>(setup) }
    open |state, _, world| -> Unique<R> { Unique(resource(state, world)) }
    type Context = ResourceWrites;
    type Held = (FlaggedHold<R>, News);
    stores_back!(0);

    #[inline(always)]
    unsafe fn context(state: &ResourceState, site: &Site<'_>) -> ResourceWrites {
        // SAFETY: as for the world in `open`.
        let touched = unsafe { for_this_run(&state.cell(site.seat.world.get()).touched) };
        ResourceWrites { written: false, touched, news: state.news }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, writes: &mut ResourceWrites, _: Call) -> Self::Held {
        let (place, written, news) = (Place::new(base.0, 0), writes.written, writes.news);
        // SAFETY: the state was made for `R`, and the loop is serial and has the resource to itself.
        (unsafe { FlaggedHold::new(WriteHold::new(place), written, NonNull::from(&mut writes.written)) }, news)
    }

    #[inline(always)]
    unsafe fn item((held, news): &mut Self::Held, call: Call) -> ResMut<'_, R> {
        ResMut { value: held.get(call.copies()), news: *news }
    }
}

impl<R: Resource> Optional for Res<'static, R> {
    #[inline(always)]
    fn is_present(state: &ResourceState, _: &Site<'_>) -> bool {
        state.is_present
    }
}

impl<R: Resource> Optional for ResMut<'static, R> {
    #[inline(always)]
    fn is_present(state: &ResourceState, _: &Site<'_>) -> bool {
        state.is_present
    }
}

lend! {
    [T: Default + Send + 'static] Local<'static, T> => Local<'a, T>, Term::Local;
    init |setup| -> LocalState { LocalState::new(setup, LocalCell::new(T::default())) }
    open |state, _| -> Unique<T> {
        // SAFETY: a node lends its reader's cells to each run that begins, and a loop with a `Local` is serial.
        let value = unsafe { state.0.pointer().as_mut() };
        Unique(NonNull::from(value.downcast_mut::<T>().expect("a `Local` keeps its type")))
    }
    one_written_value!(Local<T>);
}

lend! {
    [R: Resource + Merge] Reduce<'static, R> => Reduce<'a, R>, Term::Reduce(TypeInfo::resource::<R>());
    init |setup| -> Partials<R> { Partials(ResourceState::new::<R>(setup), Lanes::one()) }
    open |state, site| -> Unique<R> {
        // SAFETY: no other thread has this lane, and the last span's partial is no longer in use.
        Unique(NonNull::from(unsafe { state.1.pointer(site.seat.lane).as_mut() }.push_mut(R::default())))
    }
    one_written_value!(Reduce<R>);
}

lend! {
    [T: Send + Sync + 'static] PerWorker<'static, T> => PerWorker<'a, T>, Term::PerWorker(TypeInfo::resource::<WorkerLocal<T>>());
    init |setup| -> Workers<T> { Workers(ResourceState::new::<WorkerLocal<T>>(setup), PhantomData) }
    open |state, site, world| -> Unique<T> {
        // SAFETY: the state was made for this resource, which the system has to itself, and no other
        // thread has this worker's number.
        let (local, value) = unsafe {
            let local = resource::<WorkerLocal<T>>(&state.0, world).as_ref();
            (local, local.values.pointer(site.seat.worker).as_mut())
        };
        Unique(NonNull::from(value.get_or_insert_with(&local.init)))
    }
    one_written_value!(PerWorker<T>);
}

lend! {
    [] Threads<'static> => Threads<'a>, Term::Threads;
    init |_| -> () {}
    open |_, site| -> ByValue<Self> {
        // SAFETY: a base does not outlive its site.
        ByValue(Threads { pool: unsafe { for_this_run(site.seat.pool) } })
    }
    from_base!(|ByValue(threads)| threads);
}

lend! {
    [] Commands<'static> => Commands<'a>, Term::Commands;
    init |setup| -> CommandState { CommandState::new(setup.has_vector_loop) }
    open |state, site| -> (Unique<CommandLane>, Option<Unique<Slots>>) {
        (Unique(state.lanes.pointer(site.seat.lane)), state.slots.pointer(site.seat.worker, site.within).map(Unique))
    }
    /// With the first row's stamp.
    type Context = (Drain<CommandLane>, u64);
    type Held = (Outlet<CommandLane>, Spawns);
    stores_back!(0);

    #[inline(always)]
    unsafe fn context(state: &CommandState, site: &Site<'_>) -> Self::Context {
        // SAFETY: no other thread has this lane or this worker, and no call has begun.
        unsafe {
            let (Unique(mut lane), slots) = Self::open(state, site);
            (Drain::new(lane, slots.map(|slots| slots.0), site.rows.count), lane.as_mut().take_stamps(site.rows.count))
        }
    }

    #[inline(always)]
    unsafe fn hold((lane, slots): Self::Base, (drain, stamp): &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: no other thread has this lane or this worker, and the context drains them.
        (unsafe { Outlet::new(lane.0, slots.map(|slots| slots.0), drain, call) }, Spawns { stamp: *stamp + call.nth as u64, own: 0..0 })
    }

    #[inline(always)]
    unsafe fn item((outlet, spawns): &mut Self::Held, _: Call) -> Commands<'_> {
        spawns.own.start = spawns.own.end;
        Commands { outlet, spawns }
    }
}

/// Lends a lane to one call outside any system.
pub(super) fn with_commands(lane: &mut CommandLane, call: impl FnOnce(Commands<'_>)) {
    let mut spawns = Spawns { stamp: lane.take_stamps(1), own: 0..0 };
    let lane = NonNull::from(lane);
    // SAFETY: the lane is borrowed mutably until both have dropped, and a plain loop needs no slots.
    let mut drain = unsafe { Drain::new(lane, None, 1) };
    // SAFETY: as above.
    let mut outlet =
        unsafe { Outlet::new(lane, None, &mut drain, Call { within: Loop::Plain, offset: 0, nth: 0, ends: None }) };
    call(Commands { outlet: &mut outlet, spawns: &mut spawns });
}

lend! {
    [E: Event] EventWriter<'static, E> => EventWriter<'a, E>, Term::WriteEvents(TypeInfo::of::<E>(E::KEY));
    init |setup| -> Outbox<E> { Outbox::new(setup) }
    open |state, site| -> (Unique<Vec<E>>, Option<Unique<Slots>>) {
        (Unique(state.lanes.pointer(site.seat.lane)), state.slots.pointer(site.seat.worker, site.within).map(Unique))
    }
    type Context = Drain<Vec<E>>;
    type Held = Outlet<Vec<E>>;
    stores_back!();

    #[inline(always)]
    unsafe fn context(state: &Outbox<E>, site: &Site<'_>) -> Self::Context {
        // SAFETY: no other thread has this lane or this worker.
        unsafe {
            let (lane, slots) = Self::open(state, site);
            Drain::new(lane.0, slots.map(|slots| slots.0), site.rows.count)
        }
    }

    #[inline(always)]
    unsafe fn hold((lane, slots): Self::Base, drain: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: no other thread has this lane or this worker, and the context drains them.
        unsafe { Outlet::new(lane.0, slots.map(|slots| slots.0), drain, call) }
    }

    #[inline(always)]
    unsafe fn item(outlet: &mut Self::Held, _: Call) -> Self::Item<'_> {
        EventWriter { outlet }
    }
}

macro_rules! log_readers {
    ($($Reader:ident<$T:ident: $($Bound:ident),+>, $Item:ty, $term:expr, $find_log:expr;)*) => {$(
        lend! {
            [$T: $($Bound +)+] $Reader<'static, $T> => $Reader<'a, $T>, $term;
            init |setup| -> LogCursor {
                let find_log: fn(&mut World) -> _ = $find_log;
                let log = find_log(setup.world);
                LogCursor::new(setup, log)
            }
            open |cursor, _, world| -> ByValue<Batch<'static, $Item>> { ByValue(cursor.batch(world)) }
            from_base!(|ByValue(batch)| $Reader::new(batch));
        }
    )*};
}
log_readers! {
    EventReader<E: Event>, E, Term::ReadEvents(TypeInfo::of::<E>(E::KEY)), World::event_log::<E>;
    RemovedComponents<T: Component>, Entity, Term::Removals(TypeInfo::component::<T>()), |world| {
        let component = world.register::<T>();
        world.component_removals(component)
    };
    RemovedRelations<R: Relation, Clone>, Removal<R>, Term::Removals(TypeInfo::relation::<R>()), |world| {
        world.pair_removals::<R>(|payload| Some(payload.clone()))
    };
}

lend! {
    [E: Targeted] On<'static, E> => On<'a, E>, Term::Targeted(TypeInfo::of::<E>(E::KEY));
    init |setup| -> Aims<E> {
        let log = setup.world.event_log::<E>();
        Aims(LogCursor::new(setup, log), PhantomData)
    }
    open |aims, _, world| -> ByValue<Batch<'static, E>> { ByValue(aims.0.batch(world)) }

    no_context!();
    holds_base!();

    #[inline(always)]
    unsafe fn item(&mut ByValue(batch): &mut Self::Held, call: Call) -> On<'_, E> {
        On { value: batch.get(call.ends.expect("its calls are for events")[1] as usize) }
    }
}

/// # Safety
/// As for [`QueryData::pin`]. The row is one that the states match.
#[inline(always)]
unsafe fn pin<D: QueryData>(data: D::State, site: &Site<'_>, at: Location) -> D::Pinned {
    // SAFETY: as for the world in `open`, and the caller vouches for the rest.
    unsafe {
        let table = Table { world: site.seat.world.get(), id: at.archetype };
        D::pin(D::fetch(data, table).expect("the row matches"), at.row as usize)
    }
}

/// What the calls of a span share of a query.
pub struct QueryContext<D: QueryData, F: QueryFilter> {
    states: States<D, F>,
    found: Found<'static>,
    only: Only<D>,
}

lend! {
    [D: QueryData + 'static, F: QueryFilter] Query<'static, D, F> => Query<'a, D, F>, Term::Query { data: &D::TERM, filter: &F::TERM };
    init |setup| -> QueryState<D, F, false> { QueryState::new(setup) }
    open |_, _, world| -> Shared<World> { Shared(NonNull::from(world)) }
    type Context = QueryContext<D, F>;
    type Held = (NonNull<World>, NonNull<QueryContext<D, F>>);

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
        let States { data, filter, world } = state.states;
        let only = if Self::State::FINDS_ONLY { state.only } else { Err(Count::None) };
        // SAFETY: `begin` found the row, which nothing writes, and a context does not outlive the state.
        unsafe {
            let only = only.map(|at| pin::<D::ReadOnly>(data, site, at));
            QueryContext { states: States { data, filter, world }, found: for_this_run(state).matcher.found(), only }
        }
    }

    #[inline(always)]
    unsafe fn hold(world: Self::Base, context: &mut Self::Context, _: Call) -> Self::Held {
        (world.0, NonNull::from(&*context))
    }

    #[inline(always)]
    unsafe fn item((world, context): &mut Self::Held, _: Call) -> Self::Item<'_> {
        // SAFETY: the context outlives the call. The access rules found no alias within the system and keep
        // conflicting systems away, and a loop whose query writes is serial.
        unsafe {
            let QueryContext { states, found, only } = context.as_ref();
            Query::new(Matches::new(world.as_ref(), states, *found, Self::State::FINDS_ONLY.then_some(only)))
        }
    }
}

lend! {
    [D: QueryData + 'static, F: QueryFilter] Single<'static, D, F> => Single<'a, D, F>, Query::<D, F>::TERM;
    init |setup| -> QueryState<D, F, true> { QueryState::new(setup) }
    open |_, _| -> () {}
    type Context = D::Pinned;
    type Held = NonNull<D::Pinned>;

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> D::Pinned {
        // SAFETY: `begin` found the row, and the access is that of a query.
        unsafe { pin::<D>(state.states.data, site, state.only.ok().expect("`begin` found one match")) }
    }

    #[inline(always)]
    unsafe fn hold((): (), pinned: &mut D::Pinned, _: Call) -> Self::Held {
        NonNull::from(&*pinned)
    }

    #[inline(always)]
    unsafe fn item(pinned: &mut Self::Held, _: Call) -> Self::Item<'_> {
        // SAFETY: the context outlives the call, and a loop whose query writes is serial.
        Single { item: unsafe { D::pinned(pinned.as_ref()) }, filter: PhantomData }
    }
}

impl<D: QueryData + 'static, F: QueryFilter> Optional for Single<'static, D, F> {
    #[inline(always)]
    fn is_present(state: &Self::State, _: &Site<'_>) -> bool {
        state.only.is_ok()
    }
}

lend! {
    [P: Point, F: QueryFilter] Nearby<'static, P, F> => Nearby<'a, P, F>, Term::Sampled(&Query::<&P, F>::TERM);
    init |setup| -> NearbyState<P, F> { NearbyState::new(setup) }
    open |state, _| -> Shared<Sample<P>> { Shared(NonNull::from(&state.sample)) }

    from_base!(|Shared(sample)| {
        // SAFETY: the state outlives the call.
        Nearby { sample: unsafe { sample.as_ref() }, filter: PhantomData }
    });
}

lend! {
    [] Random => Self, Term::Random(&[TypeInfo::resource::<Seed>()]);
    init |setup| -> RandomState { RandomState::new(setup) }
    open |_, site| -> Shared<[u32]> {
        // A service visits no entity, and none has the last slot.
        Shared(NonNull::from(site.table.map_or(&[u32::MAX][..], |table| &table.slots()[site.rows.start..])))
    }
    type Context = u64;
    type Held = (u64, u32);

    #[inline(always)]
    unsafe fn context(state: &RandomState, _: &Site<'_>) -> u64 {
        state.key
    }

    #[inline(always)]
    unsafe fn hold(slots: Self::Base, key: &mut u64, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and a service's call has the offset 0.
        (*key, unsafe { slots.0.cast::<u32>().add(call.offset).read() })
    }

    #[inline(always)]
    unsafe fn item(&mut (key, slot): &mut Self::Held, call: Call) -> Self {
        match call.ends {
            Some([source, target]) => Self::new(key, source, Some(target)),
            None => Self::new(key, slot, None),
        }
    }
}

lend! {
    [R: Relation] PairReader<'static, R> => PairReader<'a, R>, Term::ReadPairs(TypeInfo::relation::<R>());
    init |_| -> () {}
    open |_, _, world| -> ByValue<Self> { ByValue(world.pairs()) }
    from_base!(|ByValue(pairs)| pairs);
}

lend! {
    [] &'static World => &'a World, Term::ReadWorld;
    init |_| -> () {}
    open |_, _, world| -> ByValue<Self> { ByValue(world) }
    from_base!(|ByValue(world)| world);
}

lend! {
    [] &'static mut World => &'a mut World, Term::WriteWorld;
    init |_| -> () {}
    open |_, site| -> ByValue<NonNull<World>> {
        // SAFETY: the access rules allow nothing but `Local`s in or beside a system with `&mut World`.
        ByValue(NonNull::from(unsafe { WorldCell::get_mut(site.seat.world) }))
    }
    from_base!(|ByValue(mut world)| {
        // SAFETY: there is one call, which ends with the site.
        unsafe { world.as_mut() }
    });
}

impl<S: Fields> Sealed for Composite<S> {}
impl<S: Fields> Param for Composite<S> {
    const TERM: Term = Term::All(&[S::Params::TERM]);
    const SPLIT: bool = S::Params::SPLIT;
    const COPIES_WIDE_ROWS: bool = S::Params::COPIES_WIDE_ROWS;
    type State = <S::Params as Param>::State;
    type Base = <S::Params as Param>::Base;
    type Context = <S::Params as Param>::Context;
    type Held = <S::Params as Param>::Held;
    type Item<'a> = S::Item<'a>;
    same_for_all_lanes!();

    fn init(setup: &mut Setup<'_>) -> Self::State {
        S::DISCOVERIES.iter().flatten().for_each(|tell| tell(DiscoveryTarget(setup.world)));
        S::Params::init(setup)
    }

    #[inline(always)]
    unsafe fn open(state: &Self::State, site: &Site<'_>) -> Self::Base {
        // SAFETY: passed on to the caller.
        unsafe { S::Params::open(state, site) }
    }

    #[inline(always)]
    unsafe fn context(state: &Self::State, site: &Site<'_>) -> Self::Context {
        // SAFETY: passed on to the caller.
        unsafe { S::Params::context(state, site) }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: passed on to the caller.
        unsafe { S::Params::hold(base, context, call) }
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
        // SAFETY: passed on to the caller. `assemble` works for any lifetime, so it can keep no more than a body can.
        S::assemble(unsafe { S::Params::item(held, call) })
    }

    #[inline(always)]
    unsafe fn release(held: &mut Self::Held) {
        // SAFETY: passed on to the caller.
        unsafe { S::Params::release(held) }
    }

    #[inline(always)]
    unsafe fn close(context: &mut Self::Context) {
        // SAFETY: passed on to the caller.
        unsafe { S::Params::close(context) }
    }

    #[inline]
    fn visited(state: &Self::State, site: &Site<'_>, called: &[bool]) {
        S::Params::visited(state, site, called);
    }
}

/// Takes the place of a refused parameter, so that the rest of the function is still checked. It promises a
/// `T`, but its function has a compile error and never asks for one.
pub struct StandIn<T>(PhantomData<T>);

lend! {
    [T: 'static] StandIn<T> => T, Term::Local;
    init |_| -> () {}
    open |_, _| -> () {}
    from_base!(|()| unreachable!("a function with a refused parameter does not compile"));
}
