//! The resource that runs scripts, and its system.

use crate::lane::Lane;
use crate::program::Program;
use crate::roster::Roster;
use crate::script::{Frame, Outbox, Script, Settings};
use crate::vm::Printed;
use crate::{FrameMetrics, Lang, ScriptError, ScriptsBuilder, SetupError, source};
use ecs::prelude::*;
use rayon::ThreadPool;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// The loaded scripts and their VMs. Insert it into the world, and schedule [`run_scripts`].
#[derive(Resource)]
pub struct Scripts {
    settings: Settings,
    /// The mutex is never locked. It makes the VMs `Sync`, as a resource must be.
    roster: Mutex<Roster>,
    /// The workers beside the calling thread.
    pool: Option<ThreadPool>,
    outbox: Outbox,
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
        Self { settings, roster: Mutex::default(), pool, outbox: Outbox::default() }
    }

    /// Sets the seed from which all scripts' random numbers follow. It starts as 0.
    pub fn set_scene_seed(&mut self, seed: u64) {
        self.settings.scene_seed = seed;
    }

    /// The counters since the last call, which start again from zero.
    pub fn take_frame_metrics(&mut self) -> FrameMetrics {
        std::mem::take(&mut self.outbox.totals).into_metrics()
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
        let path = source::normalize(path);
        source::read(&self.settings.root, &path)
            .and_then(|text| self.settings.compile(&path, Lang::from_path(&path), text, Printed::default()))
            .map(drop)
            .map_err(|fault| fault.in_file(&path))
    }

    fn run_frame(&mut self, world: &mut World, frame: Frame) {
        let Self { settings, roster, pool, outbox } = self;
        let roster = roster.get_mut().unwrap_or_else(PoisonError::into_inner);
        roster.scripts.iter_mut().for_each(|script| script.has_had_frame = false);
        roster.refresh(settings, outbox);
        roster.update(world, settings, outbox);
        run_round(&mut roster.scripts, world, frame, settings, pool.as_ref(), outbox);
        if roster.needs_rebinding() {
            roster.update(world, settings, outbox);
            // A script whose new version has just failed still has its frame to run, in the last good one.
            run_round(&mut roster.scripts, world, frame, settings, pool.as_ref(), outbox);
        }
    }
}

/// Runs the scripts that have yet to have this frame.
fn run_round(
    scripts: &mut [Script],
    world: &mut World,
    frame: Frame,
    settings: &Settings,
    pool: Option<&ThreadPool>,
    outbox: &mut Outbox,
) {
    // An entity has one script, so no script sees another's writes, and all can run at once.
    let mut shares: Vec<Vec<(&Program, &mut Lane)>> = (0..settings.workers.max(1)).map(|_| Vec::new()).collect();
    let workers = shares.len();
    for (index, script) in scripts.iter_mut().enumerate() {
        script.plan(world, frame, settings, outbox);
        let Some(program) = &script.program else { continue };
        for (offset, lane) in script.lanes.iter_mut().enumerate().filter(|(_, lane)| !lane.jobs.is_empty()) {
            shares[(index + offset) % workers].push((program, lane));
        }
    }
    run_shares(world, settings, pool, &mut shares);
    for (worker, share) in shares.iter().enumerate() {
        outbox.totals.note_memory(worker, share.iter().map(|(_, lane)| lane.memory()).sum());
    }
    for script in scripts {
        script.finish(world, settings, outbox);
    }
}

/// Runs each worker's lanes: the first busy worker's on this thread, the others' on the pool.
fn run_shares(
    world: &World,
    settings: &Settings,
    pool: Option<&ThreadPool>,
    shares: &mut [Vec<(&Program, &mut Lane)>],
) {
    let run = |share: &mut Vec<(&Program, &mut Lane)>| {
        share.iter_mut().for_each(|(program, lane)| lane.run(world, program, &settings.budget));
    };
    let mut busy = shares.iter_mut().filter(|share| !share.is_empty());
    let Some(pool) = pool else { return busy.for_each(run) };
    let Some(own) = busy.next() else { return };
    pool.in_place_scope(|scope| {
        busy.for_each(|share| scope.spawn(move |_| run(share)));
        run(own);
    });
}

/// Runs every script that is due, over the entities whose [`BatchScript`](crate::BatchScript) names it.
///
/// A script's error goes to [`Scripts::take_errors`] and does not fail the tick. The system itself
/// fails only if the world has no [`Scripts`] or no `Time`.
#[exclusive]
pub fn run_scripts(world: &mut World) -> Result<(), SetupError> {
    let missing = |resource: &str| SetupError(format!("`run_scripts` needs the resource `{resource}` in the world"));
    let time = world.get_resource::<Time>().ok_or_else(|| missing("Time"))?;
    let frame = Frame { number: time.frame(), earlier: time.frame().saturating_sub(1), dt: time.dt().into() };
    world.get_resource::<Scripts>().ok_or_else(|| missing("Scripts"))?;
    world.resource_scope::<Scripts, _>(|world, scripts| scripts.run_frame(world, frame));
    Ok(())
}
