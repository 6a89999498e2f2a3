//! Events, as seen from outside systems.

use super::World;
use crate::storage::copies::{Copies, NewCopies};
use crate::storage::ids::LogId;
use crate::storage::log::{LogType, Logs, Topic};
use crate::type_info::TypeKey;
use crate::types::clones::Cloner;
use crate::types::codec::Codec;
use crate::types::descriptor::Descriptor;
use std::any::TypeId;
use std::slice;

/// A message from some systems to others. Derive it for any `Send + Sync + 'static` type.
///
/// An event is kept until every reader has seen it and the next tick has ended. Derive serde's traits too, so that a
/// save can hold it while it is unread.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Event)]
/// struct Hit { victim: Entity, damage: i32 }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "not an event",
    note = "add `#[derive(Event)]` to `{Self}`"
)]
pub trait Event: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const KEY: TypeKey = TypeKey::UNKNOWN;
    #[doc(hidden)]
    const CLONE: Cloner<Self> = None;
    /// For a `Vec` of them.
    #[doc(hidden)]
    const CODEC: Option<Codec> = None;
}

#[inline(always)]
const fn descriptor<E: Event>() -> &'static Descriptor {
    const { &Descriptor::of::<E>(E::CLONE, false) }
}

#[inline]
fn log_of<E: Event>(logs: &mut Logs) -> LogId {
    logs.find(Topic::Events, TypeId::of::<E>()).unwrap_or_else(|| {
        let new_copies: NewCopies = |consents| Copies::new(descriptor::<E>(), consents);
        logs.add::<E>(LogType { topic: Topic::Events, ty: descriptor::<E>(), new_copies, codec: E::CODEC })
    })
}

#[inline]
pub(crate) fn send<E: Event>(logs: &mut Logs, event: E) {
    let log = log_of::<E>(logs);
    logs.get_mut(log).items_mut().push(event);
}

impl World {
    pub(crate) fn event_log<E: Event>(&mut self) -> LogId {
        log_of::<E>(&mut self.logs)
    }

    /// Sends the events of a list, which is left empty.
    pub(crate) fn send_events<E: Event>(&mut self, log: LogId, events: &mut Vec<E>) {
        self.logs.get_mut(log).items_mut().append(events);
    }

    /// Sends an event to every system that reads its type.
    #[doc(alias = "write_event", alias = "write_message")]
    pub fn send_event<E: Event>(&mut self, event: E) {
        send(&mut self.logs, event);
    }

    /// The events of one type that the world still keeps, oldest first. After a tick these include
    /// all that its systems wrote.
    pub fn events<E: Event>(&self) -> slice::Iter<'_, E> {
        self.logs.find(Topic::Events, TypeId::of::<E>()).map_or(&[][..], |log| self.logs.get(log).items()).iter()
    }
}
