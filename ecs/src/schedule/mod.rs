//! Schedules: systems in order, and the tick that runs them.

pub(crate) mod builder;
mod commands;
pub(crate) mod conditions;
mod constructor;
mod draft;
pub(crate) mod error;
pub(crate) mod explain;
mod follower;
pub(crate) mod modes;
mod order;
mod pass;
pub(crate) mod preparations;
pub(crate) mod profile;
mod sequence;
pub(crate) mod snapshot;
pub(crate) mod states;
mod sub_states;
pub(crate) mod systems;
mod transitions;
pub(crate) mod watch;

use crate::cold_drop::ColdDrop;
use crate::pool::Pool;
use crate::run::failure::SystemFailure;
use crate::run::laps::Laps;
use crate::run::node::Node;
use crate::run::trace::{Observers, Tracer};
use crate::run::wave::Wave;
use crate::simd::Simd;
use crate::storage::log::Lagging;
use crate::world::World;
use crate::world::roster::Roster;
use crate::world::ticks::Pace;
use crate::world::time::Time;
use builder::ScheduleBuilder;
use error::TickError;
use pass::Pass;
use preparations::Preparations;
use snapshot::SnapshotScratch;
use std::cmp::Ordering;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;
use systems::IntoSystems;
use watch::Watches;

/// The parts of a tick. Commands are applied at the end of each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[non_exhaustive]
pub enum Stage {
    /// Once, in the first tick. A loaded game runs only those that the saved one had yet to.
    Startup,
    /// First in every tick.
    First,
    /// Before the simulation, as for input.
    PreUpdate,
    /// Once for each fixed step that has come due, which may be none.
    FixedUpdate,
    /// Where `add` puts systems.
    #[default]
    Update,
    /// After the simulation.
    PostUpdate,
    /// Last in every tick.
    Last,
    /// Between `Startup` and `First`: where [`on_exit`](ScheduleBuilder::on_exit) and
    /// [`on_enter`](ScheduleBuilder::on_enter) put systems.
    StateTransition,
}

impl Stage {
    /// Whether the next tick goes on from a system that failed.
    fn is_resumed(self) -> bool {
        matches!(self, Self::Startup | Self::StateTransition)
    }
}

/// The order within a tick.
impl Ord for Stage {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |stage: Self| if stage == Self::StateTransition { 1 } else { stage as u8 * 2 };
        place(*self).cmp(&place(*other))
    }
}

impl PartialOrd for Stage {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Ticks between two chances for systems to give memory back. A burst is forgotten by the second.
const TRIM_PERIOD: u32 = 32;

struct Settings {
    pool: Pool,
    /// The CPU has it.
    simd: Simd,
    fixed_step: Duration,
    max_fixed_steps: u32,
    max_backlog: usize,
}

/// Systems in order. A tick acts as if they ran one after another, whatever the threads, the vector
/// level and the fusion.
///
/// ```
/// # use ecs::prelude::*;
/// # use std::time::Duration;
/// #[derive(Component)]
/// struct Age(f32);
///
/// #[system]
/// fn grow_older(age: &mut Age, time: Res<Time>) {
///     age.0 += time.dt();
/// }
///
/// let mut world = World::new();
/// let tree = world.spawn(Age(0.0));
/// let mut schedule = Schedule::builder().add(grow_older).build()?;
/// schedule.tick(&mut world, Duration::from_secs(2))?;
/// assert_eq!(world.get::<Age>(tree).unwrap().0, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Schedule {
    /// For the stages that have systems, in order.
    passes: ColdDrop<Vec<Pass>>,
    roster: ColdDrop<Arc<Roster>>,
    pub(crate) preparations: Preparations,
    settings: Settings,
    pace: Pace,
    laps: Laps,
    watches: ColdDrop<Watches>,
    /// The id of the world of the first tick.
    world: Option<u64>,
    ticks: u32,
    scratch: ColdDrop<Option<SnapshotScratch>>,
}

impl Schedule {
    /// Starts an empty schedule.
    pub fn builder() -> ScheduleBuilder {
        ScheduleBuilder::default()
    }

    /// Advances [`Time`] by `dt` and runs every stage.
    ///
    /// # Errors
    /// See [`TickError`]. The world and the schedule stay usable.
    ///
    /// # Panics
    /// If a system does. Pending commands are then dropped, the values that it writes are valid but
    /// unspecified, and the world and the schedule stay usable.
    #[doc(alias = "run", alias = "update")]
    pub fn tick(&mut self, world: &mut World, dt: Duration) -> Result<(), TickError> {
        if self.watches.is_idle() {
            self.run_tick(world, dt, None)
        } else {
            self.tick_traced(world, dt, &mut |_, _| {})
        }
    }

    fn run_tick(&mut self, world: &mut World, dt: Duration, tracer: Option<&mut Tracer<'_>>) -> Result<(), TickError> {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick").entered();
        self.bind(world)?;
        self.laps.begin_tick(world, &self.settings.pool);
        let (timing, mut inner) = (self.settings.pool.begin_tick(), None);
        world.begin_tick(&self.pace, dt, &mut inner);
        let result = catch_unwind(AssertUnwindSafe(|| self.run_guarded(world, Some(dt), tracer)));
        let lagging = world.end_tick(&self.pace, inner.as_ref(), self.settings.max_backlog);
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(TRIM_PERIOD) && matches!(result, Ok(Ok(()))) {
            self.passes.iter_mut().flat_map(Pass::nodes_mut).for_each(Node::trim);
        }
        if let Some(timing) = timing {
            self.settings.pool.end_tick(timing);
        }
        if self.laps.is_timing() {
            self.close_accounts(world);
        }
        result.unwrap_or_else(|payload| resume_unwind(payload)).map_err(TickError::of)?;
        let Some(lagging) = lagging else { return Ok(()) };
        let Lagging { reader, items, unread } = *lagging;
        Err(TickError::Backlog { system: reader.to_string(), items, unread })
    }

    #[inline]
    fn bind(&mut self, world: &mut World) -> Result<(), TickError> {
        match self.world {
            Some(id) if id == world.id() => return Ok(()),
            Some(_) => return Err(TickError::OtherWorld),
            None => {}
        }
        self.bind_new(world);
        Ok(())
    }

    #[cold]
    fn bind_new(&mut self, world: &mut World) {
        self.preparations.apply(world);
        let saved = world.claim_schedule(&self.roster);
        saved.iter().for_each(|saved| *self.pace.clocks() = saved.pace);
        world.release_dropped_readers();
        world.enrol(&self.roster);
        self.passes.iter_mut().for_each(|pass| pass.bind(world, saved.as_ref()));
        self.world = Some(world.id());
    }

    /// Runs the stages, and tidies up after a panic. Without a `dt`, time stands still.
    #[inline]
    fn run_guarded(
        &mut self,
        world: &mut World,
        dt: Option<Duration>,
        tracer: Option<&mut Tracer<'_>>,
    ) -> Result<(), Box<SystemFailure>> {
        catch_unwind(AssertUnwindSafe(|| self.run_stages(world, dt, tracer))).unwrap_or_else(|payload| {
            self.passes.iter_mut().flat_map(Pass::nodes_mut).for_each(Node::abort);
            if dt.is_some() {
                world.edit_time(Time::leave_steps);
                self.passes.iter_mut().filter(|pass| pass.stage == Stage::Startup).for_each(Pass::retire_finished);
            }
            resume_unwind(payload)
        })
    }

    #[inline]
    fn run_stages(
        &mut self,
        world: &mut World,
        dt: Option<Duration>,
        tracer: Option<&mut Tracer<'_>>,
    ) -> Result<(), Box<SystemFailure>> {
        let (settings, observers, mut refusal) =
            (&self.settings, &mut Observers { is_timing: self.laps.is_timing(), laps: &mut self.laps, tracer }, None);
        let mut steps_dt = dt.filter(|_| self.pace.keeps_steps());
        for pass in self.passes.iter_mut().filter(|pass| pass.is_bound) {
            if pass.stage >= Stage::FixedUpdate
                && let Some(dt) = steps_dt.take()
            {
                let fixed = (pass.stage == Stage::FixedUpdate).then_some(&mut *pass);
                run_steps(fixed, world, dt, settings, observers, &mut refusal)?;
            }
            match pass.stage {
                Stage::FixedUpdate => {}
                Stage::Startup => {
                    let result = pass.run(world, &settings.pool, observers, &mut refusal);
                    pass.retire_finished();
                    world.release_dropped_readers();
                    result?;
                }
                _ => pass.run(world, &settings.pool, observers, &mut refusal)?,
            }
        }
        if let Some(dt) = steps_dt {
            run_steps(None, world, dt, settings, observers, &mut refusal)?;
        }
        refusal.map_or(Ok(()), Err)
    }
}

fn run_steps(
    mut pass: Option<&mut Pass>,
    world: &mut World,
    dt: Duration,
    settings: &Settings,
    observers: &mut Observers<'_, '_>,
    refusal: &mut Option<Box<SystemFailure>>,
) -> Result<(), Box<SystemFailure>> {
    let due = world.edit_time(|time| time.steps_due(dt, settings.fixed_step, settings.max_fixed_steps));
    let result = (0..due).try_for_each(|_| {
        world.edit_time(|time| time.begin_step(settings.fixed_step));
        pass.as_mut().map_or(Ok(()), |pass| pass.run(world, &settings.pool, observers, refusal))
    });
    world.edit_time(Time::leave_steps);
    result
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.passes.iter().flat_map(|pass| &pass.waves).flat_map(Wave::nodes);
        f.debug_struct("Schedule")
            .field("systems", &nodes.map(|node| &node.name).collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

impl World {
    /// Runs a system, or several, once with fresh state, and applies their commands.
    ///
    /// It is a first run, so everything counts as added and changed, but each call draws new random numbers. [`Time`] is neither advanced nor
    /// inserted: insert [`Time::from_dt`] to test a system that needs it.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Age(f32);
    /// # #[system] fn grow_older(age: &mut Age, time: Res<Time>) { age.0 += time.dt(); }
    /// let mut world = World::new();
    /// let tree = world.spawn(Age(0.0));
    /// world.insert_resource(Time::from_dt(0.5));
    /// world.run(grow_older)?;
    /// assert_eq!(world.get::<Age>(tree).unwrap().0, 0.5);
    /// # Ok::<(), ecs::TickError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`ScheduleBuilder::build`] and [`Schedule::tick`].
    #[doc(alias = "run_system_once")]
    pub fn run<M>(&mut self, systems: impl IntoSystems<M>) -> Result<(), TickError> {
        self.run_once(Schedule::builder().add(systems))
    }

    fn run_once(&mut self, builder: ScheduleBuilder) -> Result<(), TickError> {
        let mut schedule = builder.edit(|draft| draft.is_one_off = true).build()?;
        self.release_dropped_readers();
        schedule.passes.iter_mut().for_each(|pass| pass.bind_fresh(self));
        let result = schedule.run_guarded(self, None, None);
        drop(schedule);
        self.release_dropped_readers();
        result.map_err(TickError::of)
    }
}
