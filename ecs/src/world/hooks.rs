//! When hooks are called, and when their commands are applied.
//!
//! A hook can move no row, and its panic is held back. So an operation calls its hooks wherever it likes, and
//! then [`World::end_operation`] once the world is whole. Without hooks, each of those is one test of a pointer.

use super::World;
use super::bundle::BundleId;
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::log::Logs;
use crate::storage::resources::Resources;
use crate::storage::tables::Tables;
use crate::storage::unwind::HeldPanic;
use crate::type_info::ShortName;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

/// So many rounds of commands, each caused by the one before, may call any number of hooks.
const FREE_ROUNDS: usize = 4;
/// The later rounds may call so many between them, and more for each entity.
const MAX_CALLS: usize = 100_000;
const MAX_CALLS_PER_ENTITY: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Insert,
    Discard,
}

/// Some of an entity's components.
#[derive(Clone, Copy)]
pub(super) enum Which<'a> {
    All,
    One(ComponentId),
    Given(BundleId),
    /// Also the columns that the archetype lacks, and these sparse ones.
    GivenOrNew(BundleId, ArchetypeId, &'a [ComponentId]),
}

/// What a hook may touch.
pub(crate) struct Reach<'w> {
    pub(crate) entities: &'w Entities,
    pub(crate) tables: &'w Tables,
    pub(crate) resources: &'w mut Resources,
    pub(crate) logs: &'w mut Logs,
}

/// The hooks' commands, whose type belongs to a later layer.
pub(crate) trait Deferred: Any + Send + Sync {
    fn is_empty(&self) -> bool;
    fn apply(&mut self, world: &mut World);
}

pub(crate) type Call = Box<dyn FnMut(Reach<'_>, &mut dyn Deferred, Entity) + Send + Sync>;

pub(super) struct Hooks {
    /// In the order of adding, which unlike that of the components is the same after a load.
    all: Vec<(Moment, ComponentId, Call)>,
    queue: Box<dyn Deferred>,
    /// Takes the queue's place while that is applied.
    spare: Option<Box<dyn Deferred>>,
    new_queue: fn() -> Box<dyn Deferred>,
    /// Shared while commands are applied. Unlike a flag, it recovers if one of them swaps the world away.
    applying: Arc<()>,
    /// Never locked: the mutex only makes it `Sync`.
    panic: Mutex<HeldPanic>,
    calls: usize,
    last_called: ComponentId,
}

impl World {
    pub(crate) fn add_hook(
        &mut self,
        moment: Moment,
        component: ComponentId,
        call: Call,
        new_queue: fn() -> Box<dyn Deferred>,
    ) {
        let hooks = self.hooks.get_or_insert_with(|| {
            let (all, spare, applying, panic, calls) = Default::default();
            Box::new(Hooks {
                all,
                queue: new_queue(),
                spare,
                new_queue,
                applying,
                panic,
                calls,
                last_called: component,
            })
        });
        let position = hooks.all.len();
        hooks.all.push((moment, component, call));
        if moment == Moment::Insert {
            let is_sparse = self.tables.set(component).is_some();
            let archetypes = if is_sparse { self.tables.ids() } else { self.tables.components.archetypes(component) };
            for entity in self.entities_of(archetypes) {
                self.call_from(position, moment, entity, Which::All);
            }
            self.end_operation();
        }
    }

    pub(super) fn entities_of(&self, archetypes: &[ArchetypeId]) -> Vec<Entity> {
        archetypes.iter().flat_map(|&id| self.tables[id].indices()).map(|&index| self.entities.at(index)).collect()
    }

    #[inline(always)]
    pub(crate) fn has_hooks(&self) -> bool {
        self.hooks.is_some()
    }

    /// Calls the hooks of those of the components that the entity has.
    #[inline(always)]
    pub(super) fn call_hooks(&mut self, moment: Moment, entity: Entity, which: Which<'_>) {
        if self.has_hooks() {
            self.call_from(0, moment, entity, which);
        }
    }

    #[cold]
    fn call_from(&mut self, first: usize, moment: Moment, entity: Entity, which: Which<'_>) {
        let Self { hooks: Some(hooks), entities, tables, bundles, resources, logs, .. } = self else { return };
        let (Some(at), Hooks { all, queue, panic, calls, last_called, .. }) = (entities.locate(entity), &mut **hooks)
        else {
            return;
        };
        for (_, component, call) in all[first..]
            .iter_mut()
            .filter(|hook| hook.0 == moment && tables.holds(at.archetype, entity.index(), hook.1))
        {
            let is_meant = match which {
                Which::All => true,
                Which::One(id) => id == *component,
                Which::GivenOrNew(_, before, _)
                    if tables.has(at.archetype, *component) && !tables.has(before, *component) =>
                {
                    true
                }
                Which::GivenOrNew(_, _, sparse) if sparse.contains(component) => true,
                Which::Given(bundle) | Which::GivenOrNew(bundle, ..) => bundles.components(bundle).contains(component),
            };
            if is_meant {
                (*calls, *last_called) = (calls.saturating_add(1), *component);
                let panic = panic.get_mut().unwrap_or_else(PoisonError::into_inner);
                panic.catch(|| call(Reach { entities, tables, resources, logs }, &mut **queue, entity));
            }
        }
    }

    /// Ends an operation that made these entities, with all their components and pairs.
    #[inline(always)]
    pub(crate) fn end_arrival(&mut self, entities: &[Entity]) {
        if self.has_hooks() {
            self.greet(entities);
        }
    }

    /// The same for one, which so stays in a register.
    #[inline(always)]
    pub(crate) fn end_spawn(&mut self, entity: Entity) -> Entity {
        #[cold]
        #[inline(never)]
        fn greet_one(world: &mut World, slot: u32) {
            world.greet(&[world.entities.at(slot)]);
        }
        if self.has_hooks() {
            greet_one(self, entity.index());
        }
        entity
    }

    #[cold]
    fn greet(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| self.call_from(0, Moment::Insert, entity, Which::All));
        self.settle_hooks();
    }

    /// Applies the hooks' commands, and lets the first of their panics go on.
    #[inline(always)]
    pub(super) fn end_operation(&mut self) {
        if self.has_hooks() {
            self.settle_hooks();
        }
    }

    /// The same for one that returns a value, whose destructor must not meet a hook's panic in flight.
    #[cold]
    pub(super) fn end_removal<T>(&mut self, value: T) -> T {
        let Err(payload) = catch_unwind(AssertUnwindSafe(|| self.settle_hooks())) else { return value };
        HeldPanic::default().catch(|| drop(value));
        resume_unwind(payload)
    }

    #[cold]
    fn settle_hooks(&mut self) {
        let Some(hooks) = &mut self.hooks else { return };
        let mut panic = std::mem::take(hooks.panic.get_mut().unwrap_or_else(PoisonError::into_inner));
        // An operation that is itself such a command leaves them to the next round, so the stack stays flat.
        if Arc::strong_count(&hooks.applying) == 1 && !hooks.queue.is_empty() {
            let _applying = Arc::clone(&hooks.applying);
            panic.catch(|| self.apply_rounds());
            if let Some(hooks) = self.hooks.as_mut().filter(|hooks| !hooks.queue.is_empty()) {
                let abandoned = std::mem::replace(&mut hooks.queue, (hooks.new_queue)());
                panic.catch(|| drop(abandoned));
            }
        }
        panic.resume();
    }

    fn apply_rounds(&mut self) {
        let mut max_calls = usize::MAX;
        for round in 0_usize.. {
            let entities = self.len();
            let Some(hooks) = self.hooks.as_mut().filter(|hooks| !hooks.queue.is_empty()) else { return };
            if round == FREE_ROUNDS {
                (hooks.calls, max_calls) = (0, MAX_CALLS.saturating_add(entities.saturating_mul(MAX_CALLS_PER_ENTITY)));
            }
            assert!(
                hooks.calls <= max_calls,
                "a hook of `{}` triggers itself without end, through its commands; they were dropped after {} calls",
                ShortName(self.tables.components[hooks.last_called].name),
                hooks.calls
            );
            let spare = hooks.spare.take().unwrap_or_else(hooks.new_queue);
            let mut queue = std::mem::replace(&mut hooks.queue, spare);
            queue.apply(self);
            if let Some(hooks) = &mut self.hooks {
                hooks.spare = Some(queue);
            }
        }
    }
}
