//! One system in a schedule.

use super::chooser::{Chooser, Variant};
use super::failure::{Cause, SystemFailure};
use super::laps::{Accounts, Lap, LapStart};
use super::output::Outcome;
use super::plan::{Plan, Selection, Span};
use super::runnable::{Runnable, Task};
use super::system::{Blueprint, Loops};
use crate::param::site::ThreadContext;
use crate::param::state::{Chore, DiscoveryTarget, Obstacle, Read, Setup, Start};
use crate::pool::{Pool, Stopwatch};
use crate::rules::access::{Access, Keys};
use crate::rules::signature::Kind;
use crate::rules::term::Trait;
use crate::simd::Simd;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::absent::AbsentSystem;
use crate::world::access::WorldCell;
use crate::world::gate::Gate;
use crate::world::readers::Reader;
use crate::world::roster::Member;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

const NO_WORLD: u64 = u64::MAX;

/// What a system holds once it has a world.
struct Bound {
    runnable: Runnable,
    /// The id of the world.
    world: u64,
    reader: Arc<Reader>,
    selection: Option<Box<Selection>>,
}

/// What every run touches lies side by side, from the end of the chooser to the start of the plan, so that many
/// small systems take few cache lines.
#[repr(C, align(64))]
pub(crate) struct Node {
    pub(crate) chooser: Chooser,
    /// From `begin` until it finishes or fails. Any thread may end it.
    is_running: AtomicBool,
    /// Whether it began when its turn last came.
    pub(crate) has_begun: bool,
    /// Whether it has had its turn without an error, which ends a `Startup` system.
    pub(crate) had_turn: bool,
    /// Whether it will run again after an `Err`, so that this run must leave nothing.
    pub(crate) is_retried: bool,
    /// Whether it has no later turn, so that a `Single` without a match is an error.
    pub(crate) runs_once: bool,
    pub(super) holds_world: bool,
    /// Whether its reader has to hear of the start and the end of each run.
    tracks_runs: bool,
    /// Whether later changes have to be kept out of its sight until it catches up.
    needs_bookmarks: bool,
    pub(super) has_commands: bool,
    follows_events: bool,
    has_pairs: bool,
    has_nearby: bool,
    /// Whether beginning or planning it may build an index, which then has a row in the profile.
    has_index: bool,
    /// Whether its state has nothing to do between runs, and its reader watches nothing.
    is_inert: bool,
    pub(crate) runs: u64,
    /// The id of its world if it is bound, inert, untracked and has no conditions, so that beginning and finishing it
    /// come to a few flags. Otherwise `NO_WORLD`.
    simple_on: u64,
    /// Positions in the pass's conditions.
    pub(crate) conditions: Vec<usize>,
    /// `None` before the first tick, and once a `Startup` system is done.
    bound: Option<Bound>,
    pub(super) plan: Plan,
    failure: Mutex<Option<Cause>>,
    pub(crate) blueprint: Blueprint,
    /// Tells its random numbers from those of other systems.
    identity: u64,
    widest: Simd,
    pub(crate) member: Arc<Member>,
    /// The modes in which it gets events.
    pub(crate) gate: Gate,
    pub(crate) name: String,
    pub(crate) access: Access,
    /// `None` if the loop may be spread over threads.
    pub(crate) serial_because: Option<String>,
    /// `None` if it is fused with the system before it.
    pub(crate) unfused_because: Option<String>,
    /// What its indexes took in the last run.
    pub(super) index_time: Lap,
    pub(crate) accounts: Accounts,
}

impl Node {
    /// The error says which rule the system breaks.
    pub(crate) fn new(
        blueprint: Blueprint,
        identity: u64,
        member: Arc<Member>,
        widest: Simd,
        keys: &mut Keys,
    ) -> Result<Self, String> {
        let Blueprint { options, terms, loops, .. } = blueprint;
        let access = Access::new(options.names, terms, keys)?;
        let serial_because = match terms.kind {
            Kind::Service { .. } => Some("it is one call".into()),
            _ if options.serial => Some("it is marked `serial`".into()),
            _ => access.serial_because.clone(),
        };
        if let Some(reason) = serial_because.as_ref().filter(|_| options.parallel) {
            return Err(format!("`parallel` cannot hold, because {reason}"));
        }
        Ok(Self {
            bound: None,
            plan: Plan::default(),
            is_running: AtomicBool::new(false),
            has_begun: false,
            had_turn: false,
            is_retried: false,
            runs_once: false,
            holds_world: access.has(Trait::World),
            tracks_runs: false,
            needs_bookmarks: access.marks_what_it_watches()
                || matches!(terms.kind, Kind::Service { is_condition: true }),
            has_commands: access.has(Trait::Commands),
            follows_events: access.has(Trait::Targeted),
            has_pairs: matches!(terms.kind, Kind::Pairs(..)),
            has_nearby: access.has(Trait::Nearby),
            has_index: access.has(Trait::Indexed) || options.parents_first,
            is_inert: false,
            runs: 0,
            simple_on: NO_WORLD,
            conditions: Vec::new(),
            chooser: match loops {
                Loops::Vector { copies_wide_rows, .. } if !access.reads_other_sources => {
                    Chooser::new(Some(widest.min(Simd::detect())), copies_wide_rows && !options.per_chunk)
                }
                _ => Chooser::new(None, false),
            },
            failure: Mutex::new(None),
            blueprint,
            identity,
            widest,
            member,
            gate: Gate::default(),
            name: blueprint.name(),
            access,
            serial_because,
            unfused_because: None,
            index_time: Lap::default(),
            accounts: Accounts::default(),
        })
    }

    /// It goes on from a saved system, if it is given one.
    pub(crate) fn bind(&mut self, world: &mut World, saved: Option<&AbsentSystem>) {
        let Blueprint { instantiate, options, terms, loops, discoveries, .. } = self.blueprint;
        discoveries.iter().flatten().for_each(|tell| tell(DiscoveryTarget(world)));
        let (mut reader, has_vector_loop) = (world.new_reader(Some(&self.name)), matches!(loops, Loops::Vector { .. }));
        let runnable = instantiate(
            &mut Setup { world, reader: &mut reader, identity: self.identity, has_vector_loop, simd: self.widest },
            options,
        );
        let selection = match loops {
            Loops::Call { .. } => None,
            Loops::Plain(selector) | Loops::Vector { selector, .. } => {
                // The parameters and the filter have registered their components.
                let selector = selector(world, &mut reader);
                Some(Box::new(Selection::new(selector, world, &self.access, terms)))
            }
        };
        (self.plan, self.is_inert) = (Plan::default(), runnable.is_inert && reader.watches().is_empty());
        self.tracks_runs = self.holds_world || reader.tracks_runs();
        let is_simple = self.is_inert && !self.tracks_runs && self.conditions.is_empty();
        self.simple_on = if is_simple { world.id() } else { NO_WORLD };
        world.add_gate(&mut reader, self.gate.clone());
        saved.inspect(|saved| world.take_over(&reader, saved));
        world.update_gate(&reader, None, saved.is_none());
        let reader = Arc::new(reader);
        self.member.set_reader(&reader);
        self.bound = Some(Bound { reader, runnable, selection, world: world.id() });
    }

    /// `None` unless it is bound.
    pub(crate) fn reader(&self) -> Option<&Reader> {
        self.bound.as_ref().map(|bound| &*bound.reader)
    }

    /// Drops its state, and with that its claim on changes and events.
    pub(crate) fn retire(&mut self) {
        (self.bound, self.simple_on) = (None, NO_WORLD);
    }

    #[inline]
    pub(crate) fn is_bound(&self) -> bool {
        self.bound.is_some()
    }

    #[inline]
    pub(super) fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    #[cold]
    fn failure_of(&self, cause: Cause) -> Box<SystemFailure> {
        Box::new(SystemFailure { system: self.name.clone(), cause })
    }

    /// Begins it if that takes no more than this, and says whether it has.
    #[inline(always)]
    pub(super) fn begin_simply(&mut self, world_id: u64) -> bool {
        self.has_begun = self.simple_on == world_id;
        if self.has_begun {
            *self.is_running.get_mut() = true;
        }
        self.has_begun
    }

    /// The same for the end of a run that has begun.
    #[inline(always)]
    pub(super) fn finish_simply(&mut self) -> bool {
        let is_simple = self.simple_on != NO_WORLD && std::mem::take(self.is_running.get_mut());
        if is_simple {
            self.count_run();
        }
        is_simple
    }

    #[inline(always)]
    fn count_run(&mut self) {
        if self.plan.rows > 0 {
            self.chooser.end_run(self.plan.rows);
        }
        (self.runs, self.had_turn) = (self.runs + 1, true);
    }

    /// False if it is skipped, for lack of a `Single`'s match.
    #[inline(always)]
    pub(super) fn begin(&mut self, world: &mut World, pool: &Pool) -> Result<bool, Box<SystemFailure>> {
        let Some(Bound { runnable, reader, world: id, .. }) = &mut self.bound else { return Ok(true) };
        // Whoever had `&mut World` may have swapped it for another.
        if *id != world.id() {
            return Err(self.failure_of(Cause::OtherWorld));
        }
        let mut obstacle = None;
        if !self.is_inert {
            if self.needs_bookmarks {
                world.set_bookmarks(reader);
            }
            // The closure that gives a radius is the user's code, and may panic.
            // Returning the result through the catch would copy it, and stall.
            let index_time = self.has_index.then_some(&mut self.index_time);
            let begin = || match index_time {
                Some(time) => obstacle = begin_timed(runnable, &mut Start { world, reader, pool }, time),
                None => _ = runnable.begin(&mut Start { world, reader, pool }).map_err(|it| obstacle = Some(it)),
            };
            catch_unwind(AssertUnwindSafe(begin)).map_err(|payload| self.failure_of(Cause::Panic(payload)))?;
        }
        let Some(obstacle) = obstacle else {
            if self.tracks_runs {
                self.begin_tracked_run(world)?;
            }
            (self.has_begun, *self.is_running.get_mut()) = (true, true);
            return Ok(true);
        };
        self.meet(obstacle)
    }

    #[inline(never)]
    fn meet(&self, obstacle: Obstacle) -> Result<bool, Box<SystemFailure>> {
        match obstacle {
            Obstacle::NoMatch(name) if self.runs_once => Err(self.failure_of(Cause::NoMatch(name))),
            Obstacle::NoMatch(_) => Ok(false),
            Obstacle::Radius(radius) => Err(self.failure_of(Cause::Radius(radius))),
            Obstacle::MissingResource(name) => Err(self.failure_of(Cause::MissingResource(name))),
            Obstacle::ManyMatches(name) => Err(self.failure_of(Cause::ManyMatches(name))),
        }
    }

    /// It copies the `Local`s, whose `Clone` is the user's code and may panic.
    #[inline(never)]
    fn begin_tracked_run(&self, world: &World) -> Result<(), Box<SystemFailure>> {
        let begin = || self.reader().into_iter().for_each(|reader| reader.begin_run(world, self.holds_world));
        catch_unwind(AssertUnwindSafe(begin)).map_err(|payload| {
            self.end_tracked_run();
            self.failure_of(Cause::Panic(payload))
        })
    }

    #[inline]
    fn end_tracked_run(&self) {
        if self.tracks_runs {
            self.reader().into_iter().for_each(Reader::end_run);
        }
    }

    #[inline(always)]
    pub(super) fn plan(&mut self, world: &World, pool: &Pool) {
        let is_stale = |bound: &Bound| bound.selection.as_ref().is_some_and(|selection| selection.is_stale(world));
        if self.has_pairs || self.follows_events || self.bound.as_ref().is_some_and(is_stale) {
            self.plan_anew(world, pool);
        }
    }

    #[inline(never)]
    fn plan_anew(&mut self, world: &World, pool: &Pool) {
        let Some(Bound { runnable, reader, selection: Some(selection), .. }) = &mut self.bound else { return };
        if self.has_pairs {
            // Planning calls the user's `Point::coords`, which may panic.
            let timing = self.has_index.then(|| LapStart::now(pool));
            let plan = || runnable.plan_pairs(world, pool, reader, selection, &mut self.plan);
            catch_unwind(AssertUnwindSafe(plan)).unwrap_or_else(|payload| self.fail(Cause::Panic(payload)));
            if let Some(start) = timing {
                self.index_time.add(start.end(pool));
            }
        } else if self.follows_events {
            let list_targets = |into: &mut _| runnable.attend(Chore::ListTargets { world, into });
            let plan = || selection.plan_events(world, list_targets, &mut self.plan);
            catch_unwind(AssertUnwindSafe(plan)).unwrap_or_else(|payload| self.fail(Cause::Panic(payload)));
        } else {
            selection.plan(world, reader, None, &mut self.plan);
        }
    }

    pub(super) fn widen(&mut self, segments: usize, workers: usize) {
        self.bound.iter_mut().for_each(|bound| bound.runnable.attend(Chore::Widen { segments, workers }));
    }

    /// Whether nothing could tell that a chunk was run in pieces.
    pub(super) fn runs_in_pieces(&self) -> bool {
        self.blueprint.options.per_chunk || !self.access.has(Trait::Reduce)
    }

    /// Runs some spans of the plan. A panic is kept for `finish`, and ends this system's run but no other's.
    ///
    /// # Safety
    /// The thread's world is the one that it began on, and has only been shared since `begin` and
    /// `plan`, or has been changed only by the `begin` of other systems. Nothing that conflicts with
    /// its access runs meanwhile. Other threads run it only if it is not serial, and then with other
    /// spans, segments and workers. The spans are the plan's, or pieces of them if it runs in pieces.
    #[inline(always)]
    pub(super) unsafe fn run(&self, thread: &ThreadContext<'_>, spans: &[Span]) {
        let Some(Bound { runnable, .. }) = self.bound.as_ref().filter(|_| self.is_running()) else { return };
        let mut task = Task { spans, plan: &self.plan, variant: self.chooser.chosen() };
        // SAFETY: `new` checked the access and the vector level. The caller keeps conflicting systems away, and gives
        // this thread spans of the plan, a segment and a worker of its own.
        let run = || unsafe {
            if let Some((variant, rows)) = self.chooser.timing().filter(|_| !spans.is_empty()) {
                task.spans = self.run_timed(runnable, thread, Task { variant, ..task }, rows);
            }
            runnable.run(thread, &task);
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| self.fail(Cause::Panic(payload)));
    }

    /// Makes a service's one call, and says whether that returned `true`. A panic or an `Err` is kept for `finish`.
    ///
    /// # Safety
    /// The duties are those of [`run`](Self::run).
    #[inline(always)]
    pub(super) unsafe fn call(&self, thread: &ThreadContext<'_>) -> bool {
        let Some(Bound { runnable, .. }) = self.bound.as_ref().filter(|_| self.is_running()) else { return false };
        let mut verdict = false;
        // Returning the outcome through the catch would copy it, and stall.
        // SAFETY: `new` checked the access, and the caller keeps conflicting systems away.
        let call = || match unsafe { runnable.call(thread) } {
            Outcome::Done => {}
            Outcome::Verdict(given) => verdict = given,
            Outcome::Failed(error) => self.fail(Cause::Failed(error)),
        };
        catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| self.fail(Cause::Panic(payload)));
        verdict
    }

    /// Runs and times about so many rows, if this is the first worker, and returns the other spans.
    ///
    /// # Safety
    /// The duties are those of [`run`](Self::run).
    #[cold]
    unsafe fn run_timed<'s>(
        &self,
        runnable: &Runnable,
        thread: &ThreadContext<'_>,
        task: Task<'s>,
        most: usize,
    ) -> &'s [Span] {
        if thread.worker != 0 {
            return task.spans;
        }
        let early = task.spans.iter().take_while(|span| self.chooser.lets_pass(span.count())).count();
        if early == task.spans.len() {
            return task.spans;
        }
        let ((early, later), mut rows) = (task.spans.split_at(early), 0);
        if !early.is_empty() {
            // SAFETY: these are some of the task's spans, which the caller may run, and each is run once.
            unsafe { runnable.run(thread, &Task { spans: early, variant: self.chooser.chosen(), ..task }) };
        }
        let fits = |span: &&Span| (rows <= most).then(|| rows += span.count()).is_some();
        let (spans, rest) = later.split_at(later.iter().take_while(fits).count());
        let stopwatch = Stopwatch::start();
        // SAFETY: these are some of the task's spans, which the caller may run, and each is run once.
        unsafe { runnable.run(thread, &Task { spans, ..task }) };
        self.chooser.record(rows, stopwatch.nanos());
        rest
    }

    #[cold]
    fn fail(&self, cause: Cause) {
        self.is_running.store(false, Relaxed);
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if failure.is_none() {
            *failure = Some(cause);
        } else {
            HeldPanic::default().catch(|| drop(cause));
        }
    }

    /// Begins a condition and calls it. Its input stays unread until `catch_up`.
    pub(super) fn evaluate(&mut self, world: &mut World, pool: &Pool) -> Result<bool, Box<SystemFailure>> {
        assert!(matches!(self.blueprint.terms.kind, Kind::Service { is_condition: true }));
        self.begin(world, pool)?;
        // SAFETY: it has just begun on this world, which is borrowed mutably.
        let verdict =
            unsafe { self.call(&ThreadContext { world: WorldCell::new(world), pool, segment: 0, worker: 0 }) };
        *self.is_running.get_mut() = false;
        self.end_tracked_run();
        let bound = self.bound.as_mut().filter(|_| self.has_begun && self.has_nearby);
        let refused = bound.and_then(|bound| bound.runnable.refused_radius());
        self.take_failure().or(refused.map(Cause::Radius)).map_or(Ok(verdict), |cause| Err(self.failure_of(cause)))
    }

    fn take_failure(&mut self) -> Option<Cause> {
        self.failure.get_mut().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Ends a run that has begun. The error comes with whether the run still counts, with its output.
    #[inline]
    pub(super) fn finish(&mut self, world: &mut World) -> Result<(), (Box<SystemFailure>, bool)> {
        self.end_tracked_run();
        if std::mem::take(self.is_running.get_mut()) { self.publish(world) } else { self.finish_failed(world) }
    }

    #[cold]
    fn finish_failed(&mut self, world: &mut World) -> Result<(), (Box<SystemFailure>, bool)> {
        match self.take_failure() {
            None => self.publish(world),
            Some(cause @ Cause::Failed(_)) if !self.is_retried => match self.publish(world) {
                Err((panic, false)) => Err((panic, false)),
                _ => Err((self.failure_of(cause), true)),
            },
            Some(cause) => Err(self.discard(cause)),
        }
    }

    #[cold]
    fn discard(&mut self, cause: Cause) -> (Box<SystemFailure>, bool) {
        self.abort();
        (self.failure_of(cause), false)
    }

    #[inline(always)]
    fn publish(&mut self, world: &mut World) -> Result<(), (Box<SystemFailure>, bool)> {
        let Some(Bound { runnable, reader, .. }) = &mut self.bound else { return Ok(()) };
        let mut refused = None;
        if !self.is_inert {
            // Publishing calls the user's `Merge`, which may panic.
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| runnable.finish(world))) {
                return Err(self.discard(Cause::Panic(payload)));
            }
            if self.has_nearby {
                refused = runnable.refused_radius();
            }
            // A system with `&mut World` may have swapped it, but watches nothing.
            world.catch_up(reader, false);
        }
        self.count_run();
        refused.map_or(Ok(()), |radius| Err((self.failure_of(Cause::Radius(radius)), true)))
    }

    /// Counts input as read, without a run's output.
    pub(super) fn catch_up(&mut self, world: &mut World, read: Read) {
        let Some(Bound { runnable, reader, .. }) = self.bound.as_mut().filter(|bound| bound.world == world.id()) else {
            return;
        };
        runnable.catch_up(world, read);
        if read != Read::Messages {
            world.catch_up(reader, read == Read::ByCondition);
        }
    }

    #[inline]
    pub(super) fn apply(&mut self, world: &mut World, first_refusal: &mut Option<Box<SystemFailure>>) {
        let Some(bound) = &mut self.bound else { return };
        let mut refused = None;
        bound.runnable.attend(Chore::Apply { world, refused: &mut refused });
        if let Some(error) = refused {
            first_refusal.get_or_insert_with(|| self.failure_of(Cause::Command(error)));
        }
    }

    /// Drops the output that was not yet published or applied.
    pub(crate) fn abort(&mut self) {
        *self.is_running.get_mut() = false;
        self.end_tracked_run();
        self.bound.iter_mut().for_each(|bound| bound.runnable.attend(Chore::Abort));
    }

    pub(crate) fn trim(&mut self) {
        self.plan.trim();
        if let Some(Bound { runnable, selection, .. }) = &mut self.bound {
            runnable.attend(Chore::Trim);
            selection.iter_mut().for_each(|selection| selection.trim());
        }
    }

    /// Entities, or pairs, in the last run.
    pub(crate) fn visited(&self) -> usize {
        let calls = self.bound.as_ref().and_then(|bound| bound.runnable.calls());
        if self.runs == 0 { 0 } else { calls.unwrap_or(self.plan.rows) }
    }

    /// An estimate of the last run's work, from the rows that were timed. It is 0 only if it did not begin.
    pub(super) fn estimated_nanos(&self) -> f64 {
        let nanos = f64::from(self.chooser.nanos_per_row.unwrap_or(1.0)) * self.plan.rows as f64;
        if self.has_begun { nanos + 1.0 } else { 0.0 }
    }

    /// Why it cannot take turns with other systems on each chunk, as words that follow "it".
    pub(super) fn unfusable_because(&self) -> Option<&'static str> {
        match self.blueprint.terms.kind {
            Kind::Rows if self.follows_events => Some("follows events"),
            Kind::Rows | Kind::Chunks => {
                let needs_set = self.access.required().any(|item| item.is_sparse);
                (needs_set || self.blueprint.terms.filter.has(Trait::PerRowFilter)).then_some("picks single rows")
            }
            Kind::Pairs(..) => Some("walks pairs"),
            Kind::Service { .. } => Some("is not a loop"),
        }
    }

    /// Whether it may end with an error, after which no later system may have run.
    pub(super) fn can_fail(&self) -> bool {
        matches!(self.blueprint.loops, Loops::Call { can_fail: true }) || self.has_nearby
    }

    /// `None` if it has no chunk loop and no choice of pair loops, or they are still being timed.
    pub(crate) fn variant(&self) -> Option<Variant> {
        self.chooser.decision().filter(|_| self.blueprint.has_chunk_loop() || self.chooser.has_choice())
    }

    pub(crate) fn backlog(&self) -> usize {
        self.bound.as_ref().map_or(0, |bound| bound.reader.backlog())
    }
}

#[inline(never)]
fn begin_timed(runnable: &mut Runnable, start: &mut Start<'_>, time: &mut Lap) -> Option<Obstacle> {
    let (timing, obstacle) = (LapStart::now(start.pool), runnable.begin(start).err());
    *time = timing.end(start.pool);
    obstacle
}
