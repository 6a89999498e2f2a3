//! One system in a schedule.

use super::Settings;
use super::error::{BuildError, TickError};
use crate::access::{Access, Shape};
use crate::param::site::{Rows, SharedWorld, Site, for_this_run};
use crate::pool::Pool;
use crate::system::plan::{Plan, Selection, Span};
use crate::system::{Blueprint, Outcome, Runnable};
use crate::type_info::ShortName;
use crate::world::World;
use crate::world::readers::Reader;

/// What a system holds once it has a world.
struct Bound {
    reader: Reader,
    runnable: Box<dyn Runnable>,
    selection: Option<Selection>,
}

/// Where a thread is in a run.
#[derive(Clone, Copy)]
pub(super) struct Seat<'a> {
    pub(super) world: SharedWorld,
    pub(super) pool: &'a Pool,
    pub(super) lane: usize,
    pub(super) worker: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// Not yet reached in this pass, skipped, or failed.
    Idle,
    /// Between `begin` and `finish`.
    Running,
}

pub(super) struct Node {
    /// `None` before the first tick, and once a `Startup` system is done.
    bound: Option<Bound>,
    pub(super) plan: Plan,
    pub(super) progress: Progress,
    /// Whether it has had its turn without an error, which ends a `Startup` system.
    pub(super) had_turn: bool,
    pub(super) has_commands: bool,
    /// Positions in the pass's conditions.
    pub(super) conditions: Vec<usize>,
    pub(super) runs: u64,
    pub(super) blueprint: Blueprint,
    pub(super) name: String,
    /// It has passed the check.
    pub(super) access: Access,
    /// `None` if the loop may be spread over threads.
    pub(super) serial_because: Option<String>,
    /// `None` if it is fused with the system before it.
    pub(super) unfused_because: Option<String>,
}

impl Node {
    pub(super) fn new(blueprint: Blueprint) -> Result<Self, BuildError> {
        let (name, access, options) = (blueprint.name(), blueprint.access(), blueprint.options);
        let refuse = |reason| BuildError::Parameters { system: name.clone(), reason };
        access.check(blueprint.shape).map_err(refuse)?;
        let serial_because = match blueprint.shape {
            Shape::Service | Shape::Condition => Some("it is one call".into()),
            _ if options.serial => Some("it is marked `serial`".into()),
            _ if options.parents_first => Some("it is `parents_first`".into()),
            _ => access.serial_reason(),
        };
        if let Some(reason) = serial_because.as_ref().filter(|_| options.parallel) {
            return Err(refuse(format!("`parallel` cannot hold, because {reason}")));
        }
        Ok(Self {
            bound: None,
            plan: Plan::default(),
            progress: Progress::Idle,
            had_turn: false,
            has_commands: access.has_commands(),
            conditions: Vec::new(),
            runs: 0,
            blueprint,
            name,
            access,
            serial_because,
            unfused_because: None,
        })
    }

    pub(super) fn bind(&mut self, world: &mut World, settings: &Settings) {
        let Blueprint { instantiate, options, .. } = self.blueprint;
        let mut reader = world.new_reader(&self.name);
        let runnable = instantiate(world, &mut reader, options, settings.simd);
        let selection = Selection::new(world, &mut reader, &self.blueprint, self.access.required());
        self.plan = Plan::default();
        self.bound = Some(Bound { reader, runnable, selection });
    }

    /// Drops its state, and with that its claim on changes and events.
    pub(super) fn retire(&mut self) {
        self.bound = None;
    }

    #[inline]
    pub(super) fn is_bound(&self) -> bool {
        self.bound.is_some()
    }

    #[inline]
    pub(super) fn is_running(&self) -> bool {
        self.progress == Progress::Running
    }

    #[inline]
    pub(super) fn begin(&mut self, world: &mut World, pool: &Pool) -> Result<(), Box<TickError>> {
        let Some(bound) = &mut self.bound else { return Ok(()) };
        if let Err(missing) = bound.runnable.begin(world, pool) {
            return Err(self.missing(missing.0));
        }
        self.progress = Progress::Running;
        Ok(())
    }

    #[cold]
    fn missing(&self, resource: &str) -> Box<TickError> {
        Box::new(TickError::MissingResource { system: self.name.clone(), resource: ShortName(resource).to_string() })
    }

    #[inline]
    pub(super) fn plan(&mut self, world: &World) {
        let Some(Bound { runnable, selection: Some(selection), .. }) = &mut self.bound else { return };
        match self.blueprint.shape {
            Shape::Pairs { .. } => runnable.plan_pairs(world, selection, &mut self.plan),
            _ => selection.plan(world, &mut self.plan),
        }
    }

    pub(super) fn widen(&mut self, lanes: usize) {
        self.bound.iter_mut().for_each(|bound| bound.runnable.widen(lanes));
    }

    /// Whether nothing could tell that a chunk was run in pieces.
    pub(super) fn runs_in_pieces(&self) -> bool {
        self.blueprint.options.per_chunk || !self.access.reduces()
    }

    /// Runs some spans of the plan, or a service's one call.
    ///
    /// # Safety
    /// The seat's world is the one that it was bound to, and has only been shared since `begin` and
    /// `plan`, or has been changed only by the `begin` of other systems. Nothing that conflicts with
    /// its access runs meanwhile. Other threads run it only if it is not serial, and then with other
    /// spans, lanes and workers. The spans are the plan's, or pieces of them if it runs in pieces.
    #[inline]
    pub(super) unsafe fn run(&self, seat: Seat<'_>, spans: &[Span]) -> Outcome {
        let Some(bound) = self.bound.as_ref().filter(|_| self.is_running()) else { return Outcome::Done };
        let Seat { world, pool, lane, worker } = seat;
        let rows = Rows { start: 0, count: 0, listed: None };
        // SAFETY: the site ends with the call. `new` checked the access, and the caller vouches for the rest.
        unsafe {
            let (pool, reader) = (for_this_run(pool), bound.reader.id);
            let site = Site { world, pool, reader, lane, worker, archetype: None, rows, visits_all: true };
            bound.runnable.run(&site, spans, &self.plan.listed)
        }
    }

    #[inline]
    pub(super) fn finish(&mut self, world: &mut World) {
        if let (Progress::Running, Some(bound)) = (self.progress, &mut self.bound) {
            self.progress = Progress::Idle;
            self.runs += 1;
            world.clear_changes(&bound.reader);
            bound.runnable.finish(world);
        }
    }

    pub(super) fn discard(&mut self, world: &mut World) {
        if let Some(bound) = &mut self.bound {
            world.clear_changes(&bound.reader);
            bound.runnable.discard(world);
        }
    }

    #[inline]
    pub(super) fn apply(&mut self, world: &mut World, first_refusal: &mut Option<Box<TickError>>) {
        let Some(bound) = self.bound.as_mut().filter(|_| self.has_commands) else { return };
        let mut refused = None;
        bound.runnable.apply(world, &mut refused);
        if let Some(error) = refused {
            first_refusal.get_or_insert_with(|| Box::new(TickError::Command { system: self.name.clone(), error }));
        }
    }

    pub(super) fn abort(&mut self) {
        self.progress = Progress::Idle;
        self.bound.iter_mut().for_each(|bound| bound.runnable.abort());
    }

    /// Entities, or pairs, in the last run.
    pub(super) fn visited(&self) -> usize {
        let calls = self.bound.as_ref().and_then(|bound| bound.runnable.calls());
        if self.runs == 0 { 0 } else { calls.unwrap_or(self.plan.rows) }
    }

    pub(super) fn backlog(&self) -> usize {
        self.bound.as_ref().map_or(0, |bound| bound.reader.backlog())
    }
}
