//! The resource that holds the loaded scripts, and runs a frame of them.

use crate::builtin::transform::Transform;
use crate::error::{ScriptError, SetupError};
use crate::frame::current::Frame;
use crate::frame::metrics::FrameMetrics;
use crate::frame::outbox::Outbox;
use crate::frame::pool::Pool;
use crate::frame::roster::Roster;
use crate::frame::settings::Settings;
use crate::lang::Lang;
use crate::load::program::Program;
use crate::source::file::{SourceFile, normalize};
use crate::world::batch_script::{BatchScript, ScriptId};
use crate::world::event::ScriptEvent;
use crate::world::request::ScriptRequest;
use crate::world::shared::Shared;
use ecs::prelude::*;
use ecs::{DeclaredTypes, Seed};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// A check of globals runs so many frames, but no more than keep the entities of all of them within this.
const TRIAL_FRAMES: usize = 300;
const TRIAL_ENTITIES: usize = 30_000;

/// The loaded scripts and their VMs. Add it to a schedule as a [`Plugin`]. Or else insert it into the world, and
/// schedule [`run_scripts`](crate::run_scripts).
///
/// It is transient: a restore leaves it as it is, and with it the scripts' globals.
#[derive(Resource)]
#[resource(transient)]
pub struct Scripts {
    settings: Settings,
    /// The mutex is never locked. It makes the VMs `Sync`, as a resource must be.
    roster: Mutex<Roster>,
    pool: Pool,
    outbox: Outbox,
    /// Takes the place of the world's [`Seed`].
    own_seed: Option<u64>,
    /// Whether the declared types have changed since the scripts were last refreshed.
    has_new_types: bool,
    /// The number of the last frame that was run.
    last_frame: u64,
    /// What systems have sent for the frame that is about to run. It is empty outside
    /// [`run_scripts`](crate::run_scripts).
    pub(crate) inbox: Vec<ScriptEvent>,
}

impl fmt::Debug for Scripts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { root, workers, .. } = &self.settings;
        f.debug_struct("Scripts").field("root", root).field("workers", workers).finish_non_exhaustive()
    }
}

impl Scripts {
    pub(crate) fn new(settings: Settings, pool: Pool) -> Self {
        Self {
            settings,
            roster: Mutex::default(),
            pool,
            outbox: Outbox::default(),
            own_seed: None,
            has_new_types: false,
            last_frame: 0,
            inbox: Vec::new(),
        }
    }

    /// The same settings and workers, for another world.
    pub(crate) fn with_nothing_loaded(&self) -> Self {
        Self { own_seed: self.own_seed, ..Self::new(self.settings.clone(), self.pool.clone()) }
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

    /// What scripts have asked for with `ctx.save` and `ctx.load` since the last call, oldest first, up to 4,096.
    /// The game decides whether and where to do that.
    pub fn take_requests(&mut self) -> Vec<ScriptRequest> {
        std::mem::take(&mut self.outbox.requests)
    }

    /// Checks that a sprite could show the picture at `path` under the root.
    ///
    /// # Errors
    /// If the file is missing, outside the root, no PNG, or over 4,096 pixels on a side.
    pub fn check_picture(&self, path: &str) -> Result<(), SetupError> {
        self.settings.pictures.check(path).map_err(SetupError)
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
    /// entities that the game would never have. It ends with [`check_globals`](Self::check_globals).
    pub fn try_out(&mut self, world: &mut World) {
        self.sort_entities(world);
        let mut frame = Frame::trial(world, &self.settings, 1);
        self.run_calls(world, &mut frame);
        self.try_globals(world, &frame.shared, 1);
    }

    /// Reports as an error each script that has run and keeps state in its globals, which a save would lose.
    ///
    /// It runs some frames that leave the world alone, and compares them with those of a fresh VM. They move those
    /// globals on, so this is for the end of a run. A game that goes on gets a notice after its first save instead.
    pub fn check_globals(&mut self, world: &mut World) {
        self.sort_entities(world);
        self.try_globals(world, &Shared::of(world), 0);
    }

    /// `trials_before` is the number of trial frames that the scripts have run already.
    fn try_globals(&mut self, world: &World, shared: &Shared, trials_before: u32) {
        let Self { settings, roster, outbox, .. } = self;
        let mut scripts = Vec::from_iter(&mut roster.get_mut().unwrap_or_else(PoisonError::into_inner).scripts);
        for nth in 1..=(TRIAL_ENTITIES / world.len().max(1)).clamp(1, TRIAL_FRAMES) as u32 {
            let mut frame = Frame::trial(world, settings, trials_before + nth);
            frame.shared = shared.clone();
            scripts.retain_mut(|script| script.try_globals(nth, world, &mut frame, settings, outbox));
        }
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
                for term in terms.required.iter().chain(&terms.optional) {
                    if term.is_computed() {
                        world.insert(entity, Transform::default()).expect("it was just spawned");
                    }
                    term.ensure(world, entity);
                }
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
        let id: ScriptId = (normalize(path), Lang::from_path(path));
        let compiled = self.settings.compile(&id, &SourceFile::open(&self.settings.root, &id.0));
        compiled.outcome.map(|(program, _)| program).map_err(|error| error.in_script(&id.0))
    }

    /// Takes on the world's seed and declared types.
    fn follow(&mut self, world: &World) {
        let settings = &mut self.settings;
        settings.scene_seed = self.own_seed.or(world.get_resource().map(|Seed(seed)| *seed)).unwrap_or(0);
        let types = || world.get_resource::<DeclaredTypes>().into_iter().flat_map(DeclaredTypes::iter);
        if !types().eq(settings.catalog.declared()) {
            settings.catalog = Arc::new(settings.catalog.with_declared(types()));
            self.has_new_types = true;
        }
    }

    /// Reloads what has changed, loads what is new, and gives each script its entities.
    fn sort_entities(&mut self, world: &mut World) {
        self.follow(world);
        let roster = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        let has_new_types = std::mem::take(&mut self.has_new_types);
        for script in &mut roster.scripts {
            script.refresh(has_new_types, &self.settings, &mut self.outbox);
        }
        roster.update(world, &self.settings, &mut self.outbox);
    }

    /// Runs the scripts one after another, by path.
    fn run_calls(&mut self, world: &mut World, frame: &mut Frame) {
        let Self { settings, roster, pool, outbox, .. } = self;
        let Roster { scripts, by_path, .. } = roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut written = Vec::new();
        by_path.values().for_each(|&at| scripts[at].plan(world, frame, settings, &mut written, outbox));
        by_path.values().for_each(|&at| scripts[at].run(world, frame, settings, pool, outbox));

        let mut memory = Vec::new();
        for (worker, bytes) in scripts.iter().flat_map(|script| script.memory().enumerate()) {
            memory.resize(memory.len().max(worker + 1), 0);
            memory[worker] += bytes;
        }
        memory.into_iter().enumerate().for_each(|(worker, bytes)| outbox.totals.note_memory(worker, bytes));
    }

    pub(crate) fn run_frame(&mut self, world: &mut World) {
        self.sort_entities(world);
        let mut frame = Frame::begin(world, &self.settings, std::mem::take(&mut self.inbox));
        // A snapshot from before the first frame has nothing of the scripts', and shows only when it is restored.
        frame.follows_copy |= std::mem::replace(&mut self.last_frame, frame.number) > frame.number;
        self.run_calls(world, &mut frame);
        let roster = self.roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        if roster.needs_rebinding() {
            roster.update(world, &self.settings, &mut self.outbox);
        }
        frame.shared.store(world);
        roster.by_path.values().for_each(|&at| roster.scripts[at].close(world, &mut frame, &mut self.outbox));
        frame.end(world, &mut self.outbox);
    }
}
