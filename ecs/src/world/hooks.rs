//! When hooks are called, and when their commands are applied.
//!
//! A hook can move no row, and its panic is held back. So an operation calls its hooks wherever it likes, and
//! then [`World::end_operation`] once the world is whole. Without hooks, each of those is one test of a pointer.

use super::World;
use super::bundle::{BundleId, Bundles};
use super::hook_clock::HookClock;
use super::replay::Arrived;
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::log::Logs;
use crate::storage::resources::Resources;
use crate::storage::tables::Tables;
use crate::unwind::HeldPanic;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

/// The first so many rounds of commands, each caused by the one before, may hold more calls than the later ones.
const EARLY_ROUNDS: usize = 4;
/// How often hooks that an earlier round has called may be called again: in the early rounds, and in the later ones.
const MAX_REPEATS: [usize; 2] = [4_000_000, 100_000];
const MAX_REPEATS_PER_ENTITY: usize = 8;
/// The memory that their commands may take.
const MAX_QUEUED_BYTES: usize = 64 << 20;
const MAX_QUEUED_BYTES_PER_ENTITY: usize = 1024;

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
    Listed(&'a [(Entity, ComponentId)]),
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
    /// The memory that they take.
    fn size(&self) -> usize;
    fn apply(&mut self, world: &mut World);
}

pub(crate) type Call = Box<dyn Fn(Reach<'_>, &mut dyn Deferred, Entity) + Send + Sync>;

struct Added {
    moment: Moment,
    component: ComponentId,
    call: Call,
    /// The first round of the present operation that has called it.
    first_round: Option<usize>,
}

/// For each component that has a hook, and by slot: a number that no other value has had, or 0 for no value. A restore
/// tells by these which values the hooks have heard of.
pub(super) type Stamps = Vec<(ComponentId, Vec<u64>)>;

/// The commands of one operation's hooks.
pub(super) struct Commands {
    queue: Box<dyn Deferred>,
    /// Shared while they are applied or delayed. Unlike a flag, it recovers if one of them swaps the world away.
    applying: Arc<()>,
    /// While they are applied.
    budget: Option<Budget>,
}

/// What hooks that trigger themselves may still do.
struct Budget {
    round: usize,
    repeats: usize,
    max_repeats: usize,
    max_bytes: usize,
}

pub(super) struct Hooks {
    /// In the order of adding, which unlike that of the components is the same after a load.
    all: Vec<Added>,
    stamps: Stamps,
    last_stamp: u64,
    commands: Commands,
    /// Takes the queue's place while that is applied.
    spare: Option<Box<dyn Deferred>>,
    new_queue: fn() -> Box<dyn Deferred>,
    /// Never locked: the mutex only makes it `Sync`.
    panic: Mutex<HeldPanic>,
    pub(super) clock: HookClock,
}

impl Commands {
    fn new(new_queue: fn() -> Box<dyn Deferred>) -> Self {
        Self { queue: new_queue(), applying: Arc::default(), budget: None }
    }
}

impl Hooks {
    fn stamps_of(&mut self, component: ComponentId) -> Option<&mut Vec<u64>> {
        self.stamps.iter_mut().find(|(known, _)| *known == component).map(|(_, stamps)| stamps)
    }
}

fn stamp_at(stamps: &[u64], slot: u32) -> u64 {
    stamps.get(slot as usize).copied().unwrap_or(0)
}

fn set_stamp(stamps: &mut Vec<u64>, slot: u32, stamp: u64) {
    stamps.resize(stamps.len().max(slot as usize + 1), 0);
    stamps[slot as usize] = stamp;
}

fn stamps_in(all: &Stamps, component: ComponentId) -> &[u64] {
    all.iter().find(|(known, _)| *known == component).map_or(&[], |(_, stamps)| stamps)
}

impl Which<'_> {
    /// The entity, which is in the archetype `now`, has the component.
    fn includes(self, component: ComponentId, now: ArchetypeId, tables: &Tables, bundles: &Bundles) -> bool {
        match self {
            Self::All => true,
            Self::One(id) => id == component,
            Self::Listed(values) => values.iter().any(|&(_, id)| id == component),
            Self::GivenOrNew(_, before, _) if tables.has(now, component) && !tables.has(before, component) => true,
            Self::GivenOrNew(_, _, sparse) if sparse.contains(&component) => true,
            Self::Given(bundle) | Self::GivenOrNew(bundle, ..) => bundles.components(bundle).contains(&component),
        }
    }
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
            let (all, stamps, last_stamp, spare, panic, clock) = Default::default();
            Box::new(Hooks {
                all,
                stamps,
                last_stamp,
                commands: Commands::new(new_queue),
                spare,
                new_queue,
                panic,
                clock,
            })
        });
        let (position, is_first) = (hooks.all.len(), hooks.stamps_of(component).is_none());
        hooks.all.push(Added { moment, component, call, first_round: None });
        hooks.stamps.extend(is_first.then_some((component, Vec::new())));
        let is_sparse = self.tables.set(component).is_some();
        let mut holders = self.entities_of(if is_sparse { self.tables.ids() } else { self.tables.homes(component) });
        holders.retain(|&entity| !is_sparse || self.tables.holds(ArchetypeId::NONE, entity.index(), component));
        holders.iter().filter(|_| is_first).for_each(|&entity| self.stamp(entity, component));
        if moment == Moment::Insert {
            let (loaded, new): (Arrived, Arrived) = holders
                .into_iter()
                .map(|it| (it, component))
                .partition(|&(it, _)| self.was_heard_before_save(it, component));
            let mut panic = HeldPanic::default();
            panic.catch(|| self.replay_loaded(position, loaded));
            new.into_iter().for_each(|(entity, _)| self.call_from(position, moment, entity, Which::One(component)));
            self.end_operation();
            panic.raise();
        }
    }

    /// Notes a new value, if its component has a hook.
    pub(super) fn stamp(&mut self, entity: Entity, component: ComponentId) {
        if let Some(hooks) = &mut self.hooks {
            hooks.last_stamp += 1;
            let stamp = hooks.last_stamp;
            hooks.stamps_of(component).into_iter().for_each(|stamps| set_stamp(stamps, entity.index(), stamp));
        }
    }

    pub(super) fn capture_stamps(&self, image: &mut Stamps) {
        let all = self.hooks.as_ref().map_or(&[][..], |hooks| &hooks.stamps);
        image.resize_with(all.len(), || (ComponentId::NONE, Vec::new()));
        for ((component, stamps), (own_component, own)) in image.iter_mut().zip(all) {
            *component = *own_component;
            stamps.clone_from(own);
        }
    }

    /// The values that hooks have heard of, and that will not be there after a restore.
    pub(super) fn list_vanishing(&self, image: &Stamps, survives: &dyn Fn(Entity) -> bool) -> Arrived {
        let mut vanishing = Vec::new();
        for &(component, ref stamps) in self.hooks.iter().flat_map(|hooks| &hooks.stamps) {
            let then = stamps_in(image, component);
            let is_transient = self.consents.leaves_out(self.tables.components[component].ty);
            for slot in self.tables.holders(component).filter(|&slot| stamp_at(stamps, slot) != 0) {
                let entity = self.entities.at(slot);
                let stays =
                    if is_transient { survives(entity) } else { stamp_at(stamps, slot) == stamp_at(then, slot) };
                vanishing.extend((!stays).then_some((entity, component)));
            }
        }
        vanishing
    }

    /// Follows a restore of the entities, and lists the values that hooks have not heard of.
    pub(super) fn restore_stamps(&mut self, image: &Stamps) -> Arrived {
        let (mut revived, Some(hooks)) = (Vec::new(), self.hooks.as_deref_mut()) else { return Vec::new() };
        for (component, stamps) in &mut hooks.stamps {
            if !self.consents.leaves_out(self.tables.components[*component].ty) {
                let then = stamps_in(image, *component);
                for slot in self.tables.holders(*component) {
                    if stamp_at(stamps, slot) == 0 {
                        // The hook may be younger than the snapshot.
                        hooks.last_stamp += 1;
                        set_stamp(
                            stamps,
                            slot,
                            Some(stamp_at(then, slot)).filter(|&it| it != 0).unwrap_or(hooks.last_stamp),
                        );
                        revived.push((self.entities.at(slot), *component));
                    }
                }
            }
        }
        revived
    }

    pub(super) fn hooks_have_commands(&self) -> bool {
        self.hooks.as_ref().is_some_and(|hooks| hooks.commands.queue.size() > 0)
    }

    /// While the result lives, operations leave the hooks' commands to the next one that ends after it.
    pub(super) fn delay_hook_commands(&self) -> Option<Arc<()>> {
        self.hooks.as_ref().map(|hooks| Arc::clone(&hooks.commands.applying))
    }

    /// Starts an operation of its own, within any that is applying its hooks' commands. The world has hooks.
    pub(super) fn set_commands_aside(&mut self) -> Commands {
        let hooks = self.hooks.as_mut().expect("the world has hooks");
        std::mem::replace(&mut hooks.commands, Commands::new(hooks.new_queue))
    }

    /// Ends that operation, and drops the commands that it has not applied.
    pub(super) fn bring_commands_back(&mut self, commands: Commands, panic: &mut HeldPanic) {
        let hooks = self.hooks.as_mut().expect("the world has hooks");
        panic.catch(|| std::mem::take(hooks.panic.get_mut().unwrap_or_else(PoisonError::into_inner)).raise());
        panic.catch(|| drop(std::mem::replace(&mut hooks.commands, commands)));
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
            self.announce(moment, entity, which);
        }
    }

    #[cold]
    fn announce(&mut self, moment: Moment, entity: Entity, which: Which<'_>) {
        if moment == Moment::Discard {
            self.call_from(0, moment, entity, which);
        }
        let Self { hooks: Some(hooks), entities, tables, bundles, .. } = self else { return };
        let Some(at) = entities.locate(entity) else { return };
        hooks.last_stamp += 1;
        for (component, stamps) in &mut hooks.stamps {
            if tables.holds(at.archetype, entity.index(), *component)
                && which.includes(*component, at.archetype, tables, bundles)
            {
                set_stamp(stamps, entity.index(), if moment == Moment::Insert { hooks.last_stamp } else { 0 });
            }
        }
        if moment == Moment::Insert {
            self.call_from(0, moment, entity, which);
        }
    }

    /// Calls the hooks from a position on. A value without a stamp has been discarded already, by a restore.
    #[cold]
    pub(super) fn call_from(&mut self, first: usize, moment: Moment, entity: Entity, which: Which<'_>) {
        let Self { hooks: Some(hooks), entities, tables, bundles, resources, logs, .. } = self else { return };
        let (Some(at), Hooks { all, stamps, commands, panic, new_queue, clock, .. }) =
            (entities.locate(entity), &mut **hooks)
        else {
            return;
        };
        let (Commands { queue, budget, .. }, panic) =
            (commands, panic.get_mut().unwrap_or_else(PoisonError::into_inner));
        for Added { component, call, first_round, .. } in all[first..].iter_mut().filter(|hook| hook.moment == moment) {
            let is_meant = tables.holds(at.archetype, entity.index(), *component)
                && which.includes(*component, at.archetype, tables, bundles)
                && stamp_at(stamps_in(stamps, *component), entity.index()) != 0;
            if !is_meant {
                continue;
            }
            clock.time(|| panic.catch(|| call(Reach { entities, tables, resources, logs }, &mut **queue, entity)));
            if let Some(budget) = budget.as_mut().filter(|it| *first_round.get_or_insert(it.round) < it.round) {
                budget.repeats += 1;
                if budget.repeats > budget.max_repeats || queue.size() > budget.max_bytes {
                    let (name, calls) = (tables.components[*component].ty.short_name(), budget.repeats);
                    // The rest of a batch still gets its hooks, but their commands must not pile up.
                    let abandoned = std::mem::replace(queue, new_queue());
                    panic.catch(|| drop(abandoned));
                    if !panic.is_held() {
                        panic.catch(|| {
                            panic!(
                                "a hook of `{name}` triggers itself without end, through its commands; they were dropped after {calls} calls"
                            )
                        });
                    }
                }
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
        entities.iter().for_each(|&entity| self.announce(Moment::Insert, entity, Which::All));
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
        if Arc::strong_count(&hooks.commands.applying) == 1 && hooks.commands.queue.size() > 0 {
            let _applying = Arc::clone(&hooks.commands.applying);
            hooks.all.iter_mut().for_each(|hook| hook.first_round = None);
            panic.catch(|| self.apply_rounds());
            if let Some(hooks) = &mut self.hooks {
                hooks.commands.budget = None;
                if hooks.commands.queue.size() > 0 {
                    let abandoned = std::mem::replace(&mut hooks.commands.queue, (hooks.new_queue)());
                    panic.catch(|| drop(abandoned));
                }
            }
        }
        panic.resume();
    }

    fn apply_rounds(&mut self) {
        for round in 0_usize.. {
            let entities = self.len();
            let Some(hooks) = self.hooks.as_mut().filter(|hooks| hooks.commands.queue.size() > 0) else { return };
            match &mut hooks.commands.budget {
                Some(budget) if round != 0 && round != EARLY_ROUNDS => budget.round = round,
                budget => {
                    let repeats = MAX_REPEATS[usize::from(round != 0)];
                    let max_repeats = entities.saturating_mul(MAX_REPEATS_PER_ENTITY).saturating_add(repeats);
                    let max_bytes =
                        entities.saturating_mul(MAX_QUEUED_BYTES_PER_ENTITY).saturating_add(MAX_QUEUED_BYTES);
                    // The entities that the hooks have made earn them no more memory.
                    let max_bytes = budget.as_ref().filter(|_| round != 0).map_or(max_bytes, |it| it.max_bytes);
                    *budget = Some(Budget { round, repeats: 0, max_repeats, max_bytes });
                }
            }
            let spare = hooks.spare.take().unwrap_or_else(hooks.new_queue);
            let mut queue = std::mem::replace(&mut hooks.commands.queue, spare);
            queue.apply(self);
            if let Some(hooks) = &mut self.hooks {
                hooks.spare = Some(queue);
            }
        }
    }
}
