//! Parameters over the world's logs: events, removed components and removed pairs.

use super::hoist::{ByValue, WriteOne};
use super::lanes::Lanes;
use super::parallel::drop_all;
use super::site::Site;
use super::{MissingResource, Param, Sealed, base_is_slot, no_context};
use crate::access::Term;
use crate::pool::Pool;
use crate::storage::ReaderId;
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::log::LogId;
use crate::storage::pairs::{Relation, Removal};
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::events::Event;
use crate::world::readers::Reader;
use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

/// Sends events. Readers get them by system, and then in the order of a loop on one thread.
#[derive(Debug)]
pub struct EventWriter<'a, E> {
    lane: &'a mut Vec<E>,
}

impl<E> EventWriter<'_, E> {
    /// Sends one event.
    #[inline]
    #[doc(alias = "send")]
    pub fn write(&mut self, event: E) {
        self.lane.push(event);
    }

    /// Sends several events.
    #[inline]
    pub fn write_batch(&mut self, events: impl IntoIterator<Item = E>) {
        self.lane.extend(events);
    }
}

impl<E: Event> Sealed for EventWriter<'static, E> {}
impl<E: Event> Param for EventWriter<'static, E> {
    const TERM: Term = Term::WriteEvents(TypeInfo::of::<E>(E::KEY));
    type State = (LogId, Lanes<Vec<E>>);
    type Base = WriteOne<Vec<E>>;
    type Item<'a> = EventWriter<'a, E>;
    no_context!();
    base_is_slot!();

    fn init(world: &mut World, _: &mut Reader) -> Self::State {
        (world.event_log::<E>(), Lanes::one())
    }

    fn widen((_, lanes): &mut Self::State, count: usize) {
        lanes.widen(count);
    }

    fn publish((log, lanes): &mut Self::State, world: &mut World) {
        for lane in lanes.iter_mut().filter(|lane| !lane.is_empty()) {
            world.logs.get_mut(*log).items_mut().append(lane);
        }
    }

    fn abort((_, lanes): &mut Self::State) {
        drop_all(lanes);
    }

    #[inline(always)]
    unsafe fn open((_, lanes): &Self::State, site: &Site) -> Self::Base {
        WriteOne(lanes.pointer(site.lane))
    }

    #[inline(always)]
    unsafe fn item(lane: &mut Self::Slot) -> Self::Item<'_> {
        // SAFETY: no other thread has this lane.
        EventWriter { lane: unsafe { lane.0.as_mut() } }
    }
}

/// A system's place in a log.
pub struct LogCursor {
    log: LogId,
    reader: ReaderId,
    /// What this run reads.
    batch: Range<u64>,
}

/// Implements a parameter whose field `batch` is the unread part of the log that `$find_log` gives.
macro_rules! log_reader {
    ($Reader:ident<$T:ident: $($Bound:ident),+>, $Item:ty, $term:expr, $find_log:expr) => {
        impl<$T> $Reader<'_, $T> {
            /// The number of items that [`read`](Self::read) yields.
            #[inline]
            pub fn len(&self) -> usize {
                self.batch.len()
            }

            /// Whether there is nothing to read.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.batch.is_empty()
            }
        }

        impl<$T: $($Bound +)+> Sealed for $Reader<'static, $T> {}
        impl<$T: $($Bound +)+> Param for $Reader<'static, $T> {
            const TERM: Term = $term;
            type State = LogCursor;
            type Base = ByValue<&'static [$Item]>;
            type Item<'a> = $Reader<'a, $T>;
            no_context!();
            base_is_slot!();

            fn init(world: &mut World, reader: &mut Reader) -> LogCursor {
                let log = $find_log(world);
                world.subscribe(reader, log);
                LogCursor { log, reader: reader.id, batch: 0..0 }
            }

            #[inline]
            fn begin(cursor: &mut LogCursor, world: &mut World, _: &Pool) -> Result<(), MissingResource> {
                cursor.batch = world.logs.get(cursor.log).unread(cursor.reader);
                Ok(())
            }

            #[inline]
            fn finish(cursor: &mut LogCursor, world: &mut World) {
                world.logs.get_mut(cursor.log).advance(cursor.reader, cursor.batch.end);
            }

            fn discard(cursor: &mut LogCursor, world: &mut World) {
                let log = world.logs.get_mut(cursor.log);
                log.advance(cursor.reader, log.end());
            }

            #[inline(always)]
            unsafe fn open(cursor: &LogCursor, site: &Site) -> Self::Base {
                ByValue(site.world().logs.get(cursor.log).slice(&cursor.batch))
            }

            #[inline(always)]
            unsafe fn item(batch: &mut Self::Slot) -> Self::Item<'_> {
                $Reader { batch: batch.0, of: PhantomData }
            }
        }
    };
}

/// The events sent since this system last ran.
#[derive(Debug)]
pub struct EventReader<'a, E> {
    batch: &'a [E],
    of: PhantomData<fn() -> E>,
}

impl<'a, E> EventReader<'a, E> {
    /// The events, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(&self) -> slice::Iter<'a, E> {
        self.batch.iter()
    }
}

log_reader!(EventReader<E: Event>, E, Term::ReadEvents(TypeInfo::of::<E>(E::KEY)), World::event_log::<E>);

/// The entities that lost a `T`, or were despawned with one, since this system last ran.
#[derive(Debug)]
pub struct RemovedComponents<'a, T> {
    batch: &'a [Entity],
    of: PhantomData<fn() -> T>,
}

impl<'a, T> RemovedComponents<'a, T> {
    /// The entities, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(&self) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'a, T> {
        self.batch.iter().copied()
    }
}

fn component_removals<T: Component>(world: &mut World) -> LogId {
    type Key<T> = RemovedComponents<'static, T>;
    let (component, log) =
        (world.components.register::<T>(), world.logs.register::<Key<T>, Entity>(type_name::<Key<T>>()));
    world.log_removals(component, log);
    log
}

log_reader!(RemovedComponents<T: Component>, Entity, Term::Removals(TypeInfo::component::<T>()), component_removals::<T>);

/// The pairs of `R` that were unrelated, replaced or lost to a despawn since this system last ran.
#[derive(Debug)]
pub struct RemovedRelations<'a, R> {
    batch: &'a [Removal<R>],
    of: PhantomData<fn() -> R>,
}

impl<'a, R> RemovedRelations<'a, R> {
    /// Source, target and last payload, oldest first. Every call within a run sees the same ones.
    #[inline]
    pub fn read(
        &self,
    ) -> impl ExactSizeIterator<Item = (Entity, Entity, &'a R)> + DoubleEndedIterator + Clone + use<'a, R> {
        self.batch.iter().map(|(source, target, payload)| (*source, *target, payload))
    }
}

fn pair_removals<R: Relation + Clone>(world: &mut World) -> LogId {
    type Key<R> = RemovedRelations<'static, R>;
    let log = world.logs.register::<Key<R>, Removal<R>>(type_name::<Key<R>>());
    let pairs = world.relations.get_or_add::<R>();
    pairs.removals = Some(log);
    pairs.clone_payload = Some(R::clone);
    log
}

log_reader!(RemovedRelations<R: Relation, Clone>, Removal<R>, Term::Removals(TypeInfo::relation::<R>()), pair_removals::<R>);
