//! Finds which system changes the values of an entity, by comparing their texts after each system.

use super::Schedule;
use super::error::TickError;
use crate::run::trace::{Step, Tracer};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::inspect::ValueId;
use crate::world::time::Time;
use std::fmt;
use std::time::Duration;

/// The log keeps at least this many of the latest writes, and fewer than twice as many.
const KEPT_WRITES: usize = 4096;

/// One change of one value of a watched entity. It prints as one line.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Write {
    /// The name of the system that made the change or queued it as a command, or else [`Write::OUTSIDE`].
    pub system: String,
    /// The number of the tick, from 1. A change between two ticks has that of the earlier one.
    pub frame: u64,
    /// The entity.
    pub entity: Entity,
    /// The name of the component's type, or of the relation.
    pub component: String,
    /// Which value it is, with the target of a pair.
    pub value: ValueId,
    /// The old value. `None` if it was added.
    pub before: Option<String>,
    /// The new value. `None` if it was removed.
    pub after: Option<String>,
}

impl Write {
    /// The `system` of a change that was made between two ticks.
    pub const OUTSIDE: &'static str = "(outside the schedule)";
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, {}: {} {}", self.frame, self.system, self.entity, self.component)?;
        if let Some(target) = self.value.owner.target() {
            write!(f, "({target})")?;
        }
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or("(none)"));
        write!(f, ": {before} -> {after}")
    }
}

/// Remembers the values of one entity as text, to tell what has changed. It serves tools that have a
/// [traced tick](Schedule::tick_traced) and a text of their own for values.
#[derive(Debug)]
pub struct Watcher {
    entity: Entity,
    /// `None` before the first look.
    seen: Option<Vec<(ValueId, String)>>,
}

impl Watcher {
    /// A watcher whose first look only notes the values.
    pub fn new(entity: Entity) -> Self {
        Self { entity, seen: None }
    }

    /// Adds to `writes` what has changed since the last look. Without a `step`, it was changed between ticks.
    /// A value for which `show` has no text is seen only to come and go.
    pub fn look(
        &mut self,
        world: &World,
        step: Option<Step<'_>>,
        show: &mut dyn FnMut(ValueId) -> Option<String>,
        writes: &mut Vec<Write>,
    ) {
        let (entity, mut show) = (self.entity, |id: ValueId| show(id).unwrap_or_else(|| id.type_name()));
        let mut note = |id: ValueId, before, after| {
            let system = step.map_or(Write::OUTSIDE, Step::system).to_owned();
            let frame = world.get_resource::<Time>().map_or(0, |time| time.ticks.frame);
            writes.push(Write { system, frame, entity, component: id.type_name(), value: id, before, after });
        };
        if let (Some(seen), Some(step)) = (&mut self.seen, step.filter(|step| !step.may_touch_all())) {
            for (id, old) in seen.iter_mut().filter(|(id, _)| step.may_touch(*id)) {
                let new = show(*id);
                if new != *old {
                    note(*id, Some(std::mem::replace(old, new.clone())), Some(new));
                }
            }
            return;
        }
        let now: Vec<_> = world.inspect(entity).values().map(|id| (id, show(id))).collect();
        if let Some(seen) = self.seen.as_ref().filter(|seen| **seen != now) {
            #[expect(clippy::mutable_key_type, reason = "a `ValueId` hashes its type's identity, which never changes")]
            let mut old: Map<ValueId, &String> = seen.iter().map(|(id, text)| (*id, text)).collect();
            let changed: Vec<_> = now.iter().map(|(id, new)| (*id, old.remove(id), new)).collect();
            for (id, text) in seen.iter().filter(|(id, _)| old.contains_key(id)) {
                note(*id, Some(text.clone()), None);
            }
            for (id, old, new) in changed.into_iter().filter(|&(_, old, new)| old != Some(new)) {
                note(id, old.cloned(), Some(new.clone()));
            }
        }
        self.seen = Some(now);
    }
}

/// What a schedule watches, and what it has seen.
#[derive(Default)]
pub(super) struct Watches {
    watchers: Vec<Watcher>,
    writes: Vec<Write>,
}

impl Watches {
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.watchers.is_empty()
    }

    fn look(&mut self, world: &World, step: Option<Step<'_>>) {
        for watcher in &mut self.watchers {
            watcher.look(world, step, &mut |id| world.debug_value(id), &mut self.writes);
        }
        if self.writes.len() >= 2 * KEPT_WRITES {
            self.writes.drain(..self.writes.len() - KEPT_WRITES);
        }
    }
}

impl Schedule {
    /// From the next tick on, logs each change of an entity's components and of the pairs that it is the source of.
    ///
    /// Values are compared as their `Debug` prints them, so a type without one is seen only to come and go. While an
    /// entity is watched the systems run one by one, which is slower and changes no result.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use std::time::Duration;
    /// #[derive(Component, Debug)]
    /// struct Health(i32);
    ///
    /// #[system]
    /// fn poison(health: &mut Health) { health.0 -= 1; }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::builder().add(poison).build()?);
    /// let hare = world.spawn(Health(3));
    /// schedule.watch(hare);
    /// schedule.tick(&mut world, Duration::from_secs(1))?;
    /// assert_eq!(schedule.writes()[0].to_string(), "frame 1, poison: 0v1 Health: Health(3) -> Health(2)");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn watch(&mut self, entity: Entity) {
        if self.watches.watchers.iter().all(|watcher| watcher.entity != entity) {
            self.watches.watchers.push(Watcher::new(entity));
        }
    }

    /// Stops watching an entity. Its writes stay in the log.
    pub fn unwatch(&mut self, entity: Entity) {
        self.watches.watchers.retain(|watcher| watcher.entity != entity);
    }

    /// The latest changes of watched entities, oldest first. The log keeps at least 4,096, and fewer than twice that.
    pub fn writes(&self) -> &[Write] {
        &self.watches.writes
    }

    /// A [`tick`](Self::tick) in which the systems run one by one. `tracer` sees the world after each, and after the
    /// commands of each that queued any.
    ///
    /// # Errors
    /// As for `tick`.
    #[cold]
    pub fn tick_traced(
        &mut self,
        world: &mut World,
        dt: Duration,
        tracer: &mut dyn FnMut(&World, Step<'_>),
    ) -> Result<(), TickError> {
        self.bind(world)?;
        let (mut watches, mut panic, mut result) = (std::mem::take(&mut *self.watches), HeldPanic::default(), Ok(()));
        panic.catch(|| {
            watches.look(world, None);
            let both: &mut Tracer<'_> = &mut |world, step| {
                watches.look(world, Some(step));
                tracer(world, step);
            };
            result = self.run_tick(world, dt, Some(both));
        });
        *self.watches = watches;
        panic.raise();
        result
    }
}
