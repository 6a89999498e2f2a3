//! The resource that runs scripts, and its system.

use crate::component::ScriptId;
use crate::frame::Frame;
use crate::lane::{Lane, Task};
use crate::program::Program;
use crate::roster::Roster;
use crate::settings::{Outbox, Settings};
use crate::source::{self, SourceFile};
use crate::{BatchScript, FrameMetrics, Lang, ScriptError, ScriptTypes, ScriptsBuilder, SetupError, Transform};
use ecs::Seed;
use ecs::prelude::*;
use rayon::ThreadPool;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// The loaded scripts and their VMs. Insert it into the world, and schedule [`run_scripts`].
///
/// It is transient: a restore leaves it as it is, and with it the scripts' globals.
#[derive(Resource)]
#[resource(transient)]
pub struct Scripts {
    settings: Settings,
    /// The mutex is never locked. It makes the VMs `Sync`, as a resource must be.
    roster: Mutex<Roster>,
    /// The workers beside the calling thread.
    pool: Option<ThreadPool>,
    outbox: Outbox,
    /// Takes the place of the world's [`Seed`].
    own_seed: Option<u64>,
    /// Whether the declared types have changed since the scripts were last refreshed.
    has_new_types: bool,
}

impl fmt::Debug for Scripts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { root, workers, .. } = &self.settings;
        f.debug_struct("Scripts").field("root", root).field("workers", workers).finish_non_exhaustive()
    }
}

impl Scripts {
    /// Starts to configure scripts whose paths are relative to the folder `root`, and cannot leave it.
    pub fn builder(root: impl Into<PathBuf>) -> ScriptsBuilder {
        ScriptsBuilder::new(root.into())
    }

    pub(crate) fn new(settings: Settings, pool: Option<ThreadPool>) -> Self {
        Self {
            settings,
            roster: Mutex::default(),
            pool,
            outbox: Outbox::default(),
            own_seed: None,
            has_new_types: false,
        }
    }

    /// Sets the seed from which all scripts' random numbers follow. Until then it is the world's [`Seed`], or 0.
    pub fn set_scene_seed(&mut self, seed: u64) {
        (self.own_seed, self.settings.scene_seed) = (Some(seed), seed);
    }

    /// The counters since the last call, which start again from zero.
    pub fn take_frame_metrics(&mut self) -> FrameMetrics {
        std::mem::take(&mut self.outbox.totals).into_metrics()
    }

    /// What each script has cost since the last call, by path: its calls, summed over the workers, its copies and
    /// its effects.
    pub fn take_script_times(&mut self) -> Vec<(String, Duration)> {
        let Roster { scripts, by_path, .. } = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        by_path.iter().map(|((path, _), &at)| (path.clone(), std::mem::take(&mut scripts[at].time))).collect()
    }

    /// The errors since the last call, oldest first, up to 4,096.
    ///
    /// A file that fails to load, or an edit whose first `update` fails, is reported once per edit. Any
    /// other failing `update` is reported once per frame.
    pub fn take_errors(&mut self) -> Vec<ScriptError> {
        std::mem::take(&mut self.outbox.errors)
    }

    /// The messages since the last call that are not errors, as `path: text`, up to 4,096: what
    /// scripts print, reloads, likely mistakes, and why entities are left alone.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.outbox.notices)
    }

    /// Loads the script at `path` under the root and checks its header, without calling `update`.
    ///
    /// # Errors
    /// The load error that an entity with this script would cause.
    pub fn check(&self, path: &str) -> Result<(), ScriptError> {
        self.compile(path).map(drop)
    }

    /// Loads every script that an entity of `world` names. The errors go to [`take_errors`](Self::take_errors).
    pub fn check_world(&mut self, world: &mut World) {
        self.sort_entities(world);
    }

    /// Like [`check_world`](Self::check_world), and then calls each script once, whatever its `tick_rate`, with one
    /// of each event. Nothing that they write or ask for is applied. A NaN is only a notice, since it may come from
    /// entities that the game would never have.
    pub fn try_out(&mut self, world: &mut World) {
        self.sort_entities(world);
        self.run_calls(world, &Frame::trial(world, &self.settings));
    }

    /// Spawns a few entities that the script at `path` runs on, and a few for each of its `others`, as far as
    /// their components have defaults.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn spawn_samples(&mut self, world: &mut World, path: &str) -> Result<(), ScriptError> {
        self.follow(world);
        let program = self.compile(path)?;
        let queries = [&program.terms].into_iter().chain(program.others.iter().map(|others| &others.terms));
        for (query, terms) in queries.enumerate() {
            for sample in 1..=3_u8 {
                let entity = world.spawn(Name::new(format!("sample {sample}")));
                terms.required.iter().chain(&terms.optional).for_each(|term| _ = term.ensure(world, entity));
                if let Some(mut transform) = world.get_mut::<Transform>(entity) {
                    transform.position = [f32::from(sample), f32::from(sample * sample) + query as f32].into();
                }
                if query == 0 {
                    world.insert(entity, BatchScript::new(path)).expect("it was just spawned");
                }
            }
        }
        Ok(())
    }

    fn compile(&self, path: &str) -> Result<Program, ScriptError> {
        let id: ScriptId = (source::normalize(path), Lang::from_path(path));
        let compiled = self.settings.compile(&id, &SourceFile::open(&self.settings.root, &id.0));
        compiled.outcome.map(|(program, _)| program).map_err(|fault| fault.in_script(&id.0))
    }

    /// Takes on the world's seed and declared types.
    fn follow(&mut self, world: &World) {
        let settings = &mut self.settings;
        settings.scene_seed = self.own_seed.or(world.get_resource().map(|Seed(seed)| *seed)).unwrap_or(0);
        let types: ScriptTypes = world.get_resource().cloned().unwrap_or_default();
        if !types.is_same(&settings.catalog.types) {
            settings.catalog = Arc::new(settings.catalog.with_types(types));
            self.has_new_types = true;
        }
    }

    /// Reloads what has changed, loads what is new, and gives each script its entities.
    fn sort_entities(&mut self, world: &mut World) {
        self.follow(world);
        let roster = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        let has_new_types = std::mem::take(&mut self.has_new_types);
        for script in &mut roster.scripts {
            script.reset();
            script.refresh(has_new_types, &self.settings, &mut self.outbox);
        }
        roster.update(world, &self.settings, &mut self.outbox);
    }

    /// Makes the calls of the scripts that have yet to have this frame. They only read the world, so all can run at once.
    fn run_calls(&mut self, world: &World, frame: &Frame) {
        let Self { settings, roster, pool, outbox, .. } = self;
        let scripts = &mut roster.get_mut().unwrap_or_else(PoisonError::into_inner).scripts;
        scripts.iter_mut().for_each(|script| script.plan(world, frame, settings, outbox));

        let (tasks, lanes): (Vec<_>, Vec<_>) = scripts.iter_mut().filter_map(|it| it.work(world, settings)).unzip();
        let workers = settings.workers.max(1);
        let mut shares: Vec<Share<'_>> = (0..workers).map(|_| Vec::new()).collect();
        for (index, (task, lanes)) in tasks.iter().zip(lanes).enumerate() {
            for (offset, lane) in lanes.iter_mut().enumerate() {
                shares[(index + offset) % workers].push((task, lane, offset == 0));
            }
        }
        run_shares(pool.as_ref(), &mut shares);
        for (worker, share) in shares.iter().enumerate().filter(|_| !tasks.is_empty()) {
            outbox.totals.note_memory(worker, share.iter().map(|(_, lane, _)| lane.memory()).sum());
        }
        scripts.iter_mut().for_each(|script| script.judge(world, frame, settings, outbox));
    }

    fn run_frame(&mut self, world: &mut World) {
        self.sort_entities(world);
        let mut frame = Frame::begin(world, &self.settings);
        self.run_calls(world, &frame);
        let roster = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        if roster.needs_rebinding() {
            roster.update(world, &self.settings, &mut self.outbox);
            // A script whose new version has just failed still has its frame to run, in the last good one.
            self.run_calls(world, &frame);
        }

        let Roster { scripts, by_path, .. } = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        scripts.iter_mut().for_each(|script| script.prepare_to_write(world));
        by_path.values().for_each(|&at| scripts[at].write(world, &mut self.outbox));
        by_path.values().for_each(|&at| scripts[at].close(world, &mut frame, &mut self.outbox));
        frame.end(world);
    }
}

/// A worker's lanes, each with whether it is the first of its script.
type Share<'a> = Vec<(&'a Task<'a>, &'a mut Lane, bool)>;

/// Runs each worker's lanes: the first busy worker's on this thread, the others' on the pool.
fn run_shares(pool: Option<&ThreadPool>, shares: &mut [Share<'_>]) {
    let run = |share: &mut Share<'_>| share.iter_mut().for_each(|(task, lane, is_first)| lane.run(task, *is_first));
    let mut busy = shares.iter_mut().filter(|share| !share.is_empty());
    let Some(pool) = pool else { return busy.for_each(run) };
    let Some(own) = busy.next() else { return };
    pool.in_place_scope(|scope| {
        busy.for_each(|share| scope.spawn(move |_| run(share)));
        run(own);
    });
}

/// Runs every script that is due, over the entities whose [`BatchScript`] names it.
///
/// A script's error goes to [`Scripts::take_errors`] and does not fail the tick. The system itself
/// fails only if the world has no [`Scripts`] or no `Time`.
#[exclusive]
pub fn run_scripts(world: &mut World) -> Result<(), SetupError> {
    let missing = |resource: &str| SetupError(format!("`run_scripts` needs the resource `{resource}` in the world"));
    world.get_resource::<Time>().ok_or_else(|| missing("Time"))?;
    world.get_resource::<Scripts>().ok_or_else(|| missing("Scripts"))?;
    world.resource_scope::<Scripts, _>(|world, scripts| scripts.run_frame(world));
    Ok(())
}
