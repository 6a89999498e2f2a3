//! `On`: a call for each event, on the entity that it is aimed at.

use super::lend::lend;
use super::messages::LogCursor;
use super::wrapper::reads_as_value;
use crate::param::hoist::ByValue;
use crate::param::site::{Call, Site};
use crate::param::state::{Chore, Obstacle, Read, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::rules::term::Term;
use crate::storage::cursor::Batch;
use crate::storage::entity::Entity;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::for_this_run;
use crate::world::events::Event;
use std::marker::PhantomData;

/// An event with a `#[target]` field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not aimed at an entity",
    label = "has no target",
    note = "put `#[derive(Event)]` on `{Self}`, and `#[target]` on its `Entity` field"
)]
pub trait Targeted: Event {
    /// The entity in that field.
    fn target(&self) -> Entity;
}

/// Makes a `#[system]` run once for each unread event, on its target, in the order sent. An event whose target is dead
/// or does not match counts as read. The cost follows the events, not the entities.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// #[derive(Event)]
/// struct Hit { #[target] victim: Entity, damage: i32 }
///
/// #[system]
/// fn hurt(health: &mut Health, hit: On<Hit>) {
///     health.0 -= hit.damage;
/// }
/// ```
#[doc(alias = "Trigger", alias = "observer")]
pub struct On<'a, E> {
    value: &'a E,
}

impl<'a, E> On<'a, E> {
    /// The plain reference.
    #[inline(always)]
    pub fn event(&self) -> &'a E {
        self.value
    }
}

reads_as_value!(On);

pub struct TargetedState<E>(LogCursor, PhantomData<fn() -> E>);

impl<E: Targeted> State for TargetedState<E> {
    const HAS_CHORES: bool = true;

    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.0.begin(start)
    }

    fn attend(&mut self, chore: &mut Chore<'_>) {
        if let Chore::ListTargets { world, into } = chore {
            // In two parts, since only a slice is copied with no check of the room for each item.
            let batch = self.0.batch::<E>(world);
            batch.waiting().for_each(|event| into.push(event.target()));
            into.extend(batch.recent.iter().map(E::target));
        }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        self.0.catch_up(world, read);
    }
}

lend! {
    // SAFETY: it declares a read of the log, which is written only between runs.
    unsafe impl [E: Targeted] On<'static, E> => On<'a, E>, Term::Targeted(TypeInfo::of::<E>(E::KEY));
    init |setup| -> TargetedState<E> {
        let log = setup.world.event_log::<E>();
        TargetedState(LogCursor::new(setup, log), PhantomData)
    }
    open |state, _, world| -> ByValue<Batch<'static, E>> { ByValue(state.0.batch(world)) }

    no_context!();
    holds_base!();

    #[inline(always)]
    unsafe fn item(&mut ByValue(batch): &mut Self::Held, call: Call) -> On<'_, E> {
        On { value: batch.get(call.ends.expect("its calls are for events")[1] as usize) }
    }
}
