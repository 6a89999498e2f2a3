//! Parameters over the world's logs: events, removed components and removed pairs.

use super::buffers::Buffers;
use super::lend::{from_base, lend};
use super::outlet::{Drain, Outlet, Sink, Slots, WorkerSlots};
use crate::param::hoist::{ByValue, Unique};
use crate::param::site::{Call, Site};
use crate::param::state::{Chore, Obstacle, Read, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes, stores_back};
use crate::rules::term::Term;
use crate::storage::component::Component;
use crate::storage::cursor::{Batch, EventIter};
use crate::storage::entity::Entity;
use crate::storage::ids::LogId;
use crate::storage::log::LogSeat;
use crate::storage::pairs::{Relation, Removal};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::for_this_run;
use crate::world::events::Event;
use std::fmt;
use std::marker::PhantomData;

/// Sends events. Readers get them by system, and then in the order of a loop on one thread.
pub struct EventWriter<'a, E> {
    outlet: &'a mut Outlet<Vec<E>>,
}

impl<E> EventWriter<'_, E> {
    /// Sends one event.
    #[inline(always)]
    #[doc(alias = "send")]
    pub fn write(&mut self, event: E) {
        self.outlet.send(event);
    }

    /// Sends several events.
    #[inline]
    pub fn write_batch(&mut self, events: impl IntoIterator<Item = E>) {
        self.outlet.sink().extend(events);
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").finish_non_exhaustive()
    }
}

impl<E> Sink for Vec<E> {
    const TAKES_CLOSURES: bool = false;
    type Item = E;

    #[inline(always)]
    fn accept(&mut self, event: E) {
        self.push(event);
    }
}

pub struct Outbox<E> {
    log: LogId,
    buffers: Buffers<Vec<E>>,
    slots: WorkerSlots,
}

impl<E: Event> Outbox<E> {
    pub(super) fn new(setup: &mut Setup<'_>) -> Self {
        Self {
            log: setup.world.event_log::<E>(),
            buffers: Buffers::one(),
            slots: WorkerSlots::new(setup.has_vector_loop),
        }
    }
}

impl<E: Event> State for Outbox<E> {
    const HAS_CHORES: bool = true;

    fn publish(&mut self, world: &mut World) {
        self.buffers.hand_over_items(|buffer| world.send_events(self.log, buffer));
    }

    fn attend(&mut self, chore: &mut Chore<'_>) {
        self.buffers.attend(chore);
        if let Chore::Widen { workers, .. } = *chore {
            self.slots.widen(workers);
        }
    }
}

/// A system's place in a log.
pub struct LogCursor(LogSeat);

impl LogCursor {
    pub(super) fn new(setup: &mut Setup<'_>, log: LogId) -> Self {
        Self(setup.world.subscribe(setup.reader, log))
    }

    #[inline(always)]
    pub(super) fn batch<'w, T: 'static>(&self, world: &'w World) -> Batch<'w, T> {
        world.logs().batch(self.0)
    }
}

impl State for LogCursor {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        start.world.begin_batch(self.0);
        Ok(())
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        world.catch_up_log(self.0, matches!(read, Read::ByRun | Read::ByCondition));
    }
}

/// The methods of a parameter whose field `batch` is the unread part of a log.
macro_rules! log_reader {
    ($Reader:ident<$T:ident>, $Item:ty) => {
        impl<'a, $T> $Reader<'a, $T> {
            #[inline(always)]
            fn new(batch: Batch<'a, $Item>) -> Self {
                Self { batch, of: PhantomData }
            }

            /// The number of items that [`read`](Self::read) yields.
            #[inline]
            pub fn len(&self) -> usize {
                self.batch.len()
            }

            /// Whether there is nothing to read.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.batch.len() == 0
            }
        }
    };
}

/// The events sent since this system last ran.
#[derive(Debug)]
pub struct EventReader<'a, E> {
    batch: Batch<'a, E>,
    of: PhantomData<fn() -> E>,
}

impl<'a, E> EventReader<'a, E> {
    /// The events, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(&self) -> EventIter<'a, E> {
        self.batch.iter()
    }
}

log_reader!(EventReader<E>, E);

/// The entities that lost a `T`, or were despawned with one, since this system last ran.
#[derive(Debug)]
pub struct RemovedComponents<'a, T> {
    batch: Batch<'a, Entity>,
    of: PhantomData<fn() -> T>,
}

impl<'a, T> RemovedComponents<'a, T> {
    /// The entities, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(&self) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'a, T> {
        self.batch.recent.iter().copied()
    }
}

log_reader!(RemovedComponents<T>, Entity);

/// The pairs of `R` that were unrelated, replaced or lost to a despawn since this system last ran.
#[derive(Debug)]
pub struct RemovedRelations<'a, R> {
    batch: Batch<'a, Removal<R>>,
    of: PhantomData<fn() -> R>,
}

impl<'a, R> RemovedRelations<'a, R> {
    /// Source, target and last payload, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(
        &self,
    ) -> impl ExactSizeIterator<Item = (Entity, Entity, &'a R)> + DoubleEndedIterator + Clone + use<'a, R> {
        self.batch.recent.iter().map(|(source, target, payload)| (*source, *target, payload))
    }
}

log_reader!(RemovedRelations<R>, Removal<R>);

lend! {
    // SAFETY: a call writes only its segment's buffer and its worker's slots. The log is written after the run.
    unsafe impl [E: Event] EventWriter<'static, E> => EventWriter<'a, E>, Term::WriteEvents(TypeInfo::of::<E>(E::KEY));
    init |setup| -> Outbox<E> { Outbox::new(setup) }
    open |state, site| -> (Unique<Vec<E>>, Option<Unique<Slots>>) {
        (Unique(state.buffers.pointer(site.thread.segment)), state.slots.pointer(site.thread.worker, site.within).map(Unique))
    }
    type Context = Drain<Vec<E>>;
    type Held = Outlet<Vec<E>>;
    stores_back!();

    #[inline(always)]
    unsafe fn context(state: &Outbox<E>, site: &Site<'_>) -> Self::Context {
        // SAFETY: no other thread has this segment or this worker.
        unsafe {
            let (buffer, slots) = Self::open(state, site);
            Drain::new(buffer.0, slots.map(|slots| slots.0), site.rows.count)
        }
    }

    #[inline(always)]
    unsafe fn hold((buffer, slots): Self::Base, drain: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: no other thread has this segment or this worker, and the context drains them.
        unsafe { Outlet::new(buffer.0, slots.map(|slots| slots.0), drain, call) }
    }

    #[inline(always)]
    unsafe fn item(outlet: &mut Self::Held, _: Call) -> Self::Item<'_> {
        EventWriter { outlet }
    }
}

macro_rules! log_readers {
    ($($Reader:ident<$T:ident: $($Bound:ident),+>, $Item:ty, $term:expr, $find_log:expr;)*) => {$(
        lend! {
            // SAFETY: it declares a read of the log, which is written only between runs.
            unsafe impl [$T: $($Bound +)+] $Reader<'static, $T> => $Reader<'a, $T>, $term;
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
