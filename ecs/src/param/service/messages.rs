//! Parameters over the world's logs: events, removed components and removed pairs.

use super::lanes::Lanes;
use super::outlet::{Outlet, Sink, WorkerSlots};
use crate::param::state::{Chore, Obstacle, Read, Setup, Start, State};
use crate::storage::cursor::{Batch, EventIter};
use crate::storage::entity::Entity;
use crate::storage::ids::LogId;
use crate::storage::log::LogSeat;
use crate::storage::pairs::Removal;
use crate::world::World;
use crate::world::events::Event;
use std::fmt;
use std::marker::PhantomData;

/// Sends events. Readers get them by system, and then in the order of a loop on one thread.
pub struct EventWriter<'a, E> {
    pub(super) outlet: &'a mut Outlet<Vec<E>>,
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
    pub(super) lanes: Lanes<Vec<E>>,
    pub(super) slots: WorkerSlots,
}

impl<E: Event> Outbox<E> {
    pub(super) fn new(setup: &mut Setup<'_>) -> Self {
        Self { log: setup.world.event_log::<E>(), lanes: Lanes::one(), slots: WorkerSlots::new(setup.has_vector_loop) }
    }
}

impl<E: Event> State for Outbox<E> {
    const HAS_CHORES: bool = true;

    fn publish(&mut self, world: &mut World) {
        self.lanes.hand_over_items(|lane| world.send_events(self.log, lane));
    }

    fn attend(&mut self, chore: &mut Chore<'_>) {
        self.lanes.attend(chore);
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
            pub(super) fn new(batch: Batch<'a, $Item>) -> Self {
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
