//! Runs neighbouring systems together: fused by turns, and spread over the pool.
//!
//! In each turn every member of a group runs its own spans of the same rows, while they are in cache. A threaded
//! run cuts the turns into segments of consecutive ones, which the workers claim as they become free.
//!
//! Every system goes through three steps: `begin` and `finish` on the calling thread with the world to itself, in
//! order, and between them the run, with the world shared. Only runs overlap, so every output lands in the order
//! of the systems.

use super::condition::{self, Condition};
use super::cost::Cost;
use super::failure::{PassFailures, SystemFailure};
use super::laps::Lap;
use super::node::Node;
use super::plan::Span;
use super::system::Loops;
use super::turns::{Step, Turns};
use crate::param::site::ThreadContext;
use crate::param::state::Read;
use crate::pool::{HAS_CLOCK, Pool, Stopwatch};
use crate::rules::overlap::Overlap;
use crate::storage::CHUNK_ROWS;
use crate::storage::ids::ComponentId;
use crate::storage::prefetch::Stream;
use crate::world::World;
use crate::world::access::WorldCell;
use smallvec::SmallVec;
use std::ops::Range;
use std::time::Duration;

/// Enough that the last segment keeps the other workers waiting only briefly.
const SEGMENTS_PER_THREAD: usize = 32;

/// Fewer rows than this tend to stay in cache from one tick to the next.
const PIECES_FROM_ROWS: usize = 128 * CHUNK_ROWS;

/// More columns than this, loaded ahead, would push each other out of the first cache.
const MAX_STREAMS: usize = 8;

pub(crate) struct Group {
    /// If several: chunk loops that may be fused, and whose plans hold only whole chunks.
    nodes: Vec<Node>,
    can_fork: bool,
    is_service: bool,
    /// For several members, as of a layout version of the world.
    turns: Turns,
    cut_for: Option<u64>,
    /// The rows of all members, as of the same version, and whether they all began this run.
    all_rows: usize,
    have_all_begun: bool,
    /// How many members, from the first, run chunks in pieces, and the columns that they use.
    in_pieces: usize,
    prefetched: Vec<ComponentId>,
    cost: Cost,
    pub(crate) threaded_runs: u64,
}

impl Group {
    /// Panics unless the systems may take turns on each chunk.
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        for (at, node) in nodes.iter().enumerate().filter(|_| nodes.len() > 1) {
            if let Some(reason) = node.unfusable_because() {
                panic!("`{}` cannot be fused, because it {reason}", node.name);
            }
            assert_no_conflict(&nodes[..at], node, Overlap::Fused);
        }
        Self {
            can_fork: nodes.iter().all(|node| node.serial_because.is_none()),
            is_service: matches!(nodes[0].blueprint.loops, Loops::Call { .. }),
            nodes,
            turns: Turns::default(),
            cut_for: None,
            all_rows: 0,
            have_all_begun: false,
            in_pieces: 0,
            prefetched: Vec::new(),
            cost: Cost::default(),
            threaded_runs: 0,
        }
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(super) fn nodes_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }

    /// An estimate of the last run's work.
    pub(super) fn nanos(&self) -> f64 {
        self.cost.nanos
    }

    /// The time that the members took for their indexes in the last run.
    pub(super) fn index_time(&self) -> Lap {
        let mut total = Lap::default();
        self.nodes.iter().filter(|node| node.has_begun).for_each(|node| total.add(node.index_time));
        total
    }

    /// Charges the last run to the members, by estimates of their shares. If none ran, their conditions took the time.
    pub(super) fn charge(&mut self, lap: Lap) {
        let indexes = self.index_time();
        let (index_scale, runs) = ((lap.nanos / indexes.nanos).min(1.0), lap.less(indexes));
        let total: f64 = self.nodes.iter().map(Node::estimated_nanos).sum();
        if total == 0.0 {
            return self.nodes[0].accounts.run.this_tick.add(lap);
        }
        for node in self.nodes.iter_mut().filter(|node| node.has_begun) {
            let share = node.estimated_nanos() / total;
            node.accounts.run.this_tick.add(runs.scaled(share));
            node.accounts.index.this_tick.add(node.index_time.scaled(index_scale));
        }
    }

    /// No member begins after a failure, of this group or an earlier one.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        pool: &Pool,
        begun: &mut Result<(), Box<SystemFailure>>,
    ) {
        self.have_all_begun = true;
        for node in &mut self.nodes {
            if begun.is_ok() && node.begin_simply(world.id()) {
                continue;
            }
            node.has_begun = false;
            if begun.is_ok()
                && let Err(failure) = condition::begin(node, conditions, world, pool)
            {
                *begun = Err(failure);
            }
            self.have_all_begun &= node.has_begun;
        }
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, world: &mut World, conditions: &mut [Condition], failures: &mut PassFailures) {
        for node in &mut self.nodes {
            if node.has_begun && !node.finish_simply() {
                finish_member(node, world, conditions, failures);
            }
        }
    }

    /// Runs the members that have begun.
    ///
    /// # Safety
    /// The world is the one that they were bound to, and since their `begin` has been changed only by
    /// that of other systems. Nothing that conflicts with them runs meanwhile.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, world: WorldCell<'_>, pool: &Pool) {
        if !self.nodes.iter().any(Node::is_running) {
            self.cost.nanos = 0.0;
            return;
        }
        #[cfg(feature = "tracing")]
        let _span = {
            let running = || self.nodes.iter().filter(|node| node.is_running()).map(|node| node.name.as_str());
            tracing::info_span!("systems", names = running().collect::<Vec<_>>().join(", ")).entered()
        };
        // SAFETY: no loop takes `&mut World`, and the reference ends with the call.
        let (rows, turns) = if self.is_service { (1, 1) } else { self.plan(unsafe { world.get() }, pool) };
        let stopwatch = self.cost.begin_run(rows).then(Stopwatch::start);
        let mut work = None;
        let thread = ThreadContext { world, pool, segment: 0, worker: 0 };
        if self.is_service {
            // SAFETY: the service has begun on this world, and the caller keeps conflicting systems away.
            unsafe { self.nodes[0].call(&thread) };
        } else if self.can_fork && turns > 1 && pool.repays(self.cost.nanos) {
            // SAFETY: the members are planned and none is serial, and the caller keeps conflicting systems away.
            work = Some(unsafe { self.fork(thread, turns) });
        } else {
            // SAFETY: the members are planned, and only this thread runs them.
            unsafe { self.run_turns(&thread, 0..turns) };
        }
        if let Some(stopwatch) = stopwatch.filter(|_| HAS_CLOCK) {
            self.cost.record(work.unwrap_or_else(|| Duration::from_nanos(stopwatch.nanos())));
        }
    }

    /// Returns the rows that the running members visit between them, and the number of turns.
    #[inline]
    fn plan(&mut self, world: &World, pool: &Pool) -> (usize, usize) {
        if let [node] = &mut self.nodes[..] {
            node.plan(world, pool);
            return (node.plan.rows, node.plan.spans.len());
        }
        if self.cut_for != Some(world.tables().layout_version()) {
            self.nodes.iter_mut().for_each(|node| node.plan(world, pool));
            self.turns.cut(self.nodes.len(), |member| &self.nodes[member].plan.spans);
            self.choose_pieces(world);
            self.cut_for = Some(world.tables().layout_version());
            self.all_rows = self.nodes.iter().map(|node| node.plan.rows).sum();
        }
        if std::mem::take(&mut self.have_all_begun) {
            return (self.all_rows, self.turns.len());
        }
        let rows = self.nodes.iter().filter(|node| node.is_running()).map(|node| node.plan.rows).sum();
        (rows, self.turns.len())
    }

    fn choose_pieces(&mut self, world: &World) {
        let is_large = |node: &&Node| node.plan.rows >= PIECES_FROM_ROWS && node.runs_in_pieces();
        let members = self.nodes.iter().take_while(is_large);
        self.in_pieces = members.clone().count();
        self.prefetched.clear();
        self.prefetched.extend(
            members
                .flat_map(|node| node.access.own_columns())
                .map(|column| world.tables().components.id_of_rust(column.item.id)),
        );
        self.prefetched.sort_unstable();
        self.prefetched.dedup();
    }

    /// # Safety
    /// The duties are those of [`Node::run`], for each member. No other thread has these turns.
    #[inline(always)]
    unsafe fn run_turns(&self, thread: &ThreadContext<'_>, turns: Range<usize>) {
        // SAFETY: a single system's turns are its spans, and the caller has the other duties.
        unsafe {
            match &self.nodes[..] {
                [node] => node.run(thread, &node.plan.spans[turns]),
                _ => self.run_fused(thread, turns),
            }
        }
    }

    /// # Safety
    /// The duties are those of [`run_turns`](Self::run_turns).
    #[inline(never)]
    unsafe fn run_fused(&self, thread: &ThreadContext<'_>, turns: Range<usize>) {
        for steps in turns.map(|turn| self.turns.steps(turn..turn + 1)) {
            // SAFETY: the steps are those of a turn that only this thread has.
            let done = if self.in_pieces > 1 { unsafe { self.run_pieces(thread, steps) } } else { 0 };
            for step in &steps[done..] {
                // SAFETY: a chunk is in one turn for all members, and they meet only in their own rows.
                unsafe { self.nodes[step.member].run(thread, self.spans(step)) };
            }
        }
    }

    #[inline]
    fn spans(&self, step: &Step) -> &[Span] {
        &self.nodes[step.member].plan.spans[step.spans.clone()]
    }

    /// Runs the first steps of a turn that is one chunk, and returns how many they were. On the
    /// whole chunk, one would wait for memory and memory would then wait for the others.
    ///
    /// # Safety
    /// The duties are those of [`run_turns`](Self::run_turns).
    #[inline(never)]
    unsafe fn run_pieces(&self, thread: &ThreadContext<'_>, steps: &[Step]) -> usize {
        let &[chunk] = self.spans(&steps[0]) else { return 0 };
        let count = steps.iter().take_while(|step| step.member < self.in_pieces && self.spans(step) == [chunk]).count();
        if count < 2 {
            return 0;
        }
        // SAFETY: no loop takes `&mut World`, and the streams keep no reference.
        let world = unsafe { thread.world.get() };
        let streams = self.prefetched.iter().filter_map(|&component| chunk.stream(world, component, count));
        let mut streams: SmallVec<[Stream; MAX_STREAMS]> = streams.take(MAX_STREAMS).collect();
        for piece in chunk.pieces() {
            for step in &steps[..count] {
                streams.iter_mut().for_each(Stream::step);
                // SAFETY: the piece is of this member's own span, and the members meet only in their own rows.
                unsafe { self.nodes[step.member].run(thread, &[piece]) };
            }
        }
        count
    }

    /// Returns the time that the workers were busy.
    ///
    /// # Safety
    /// The duties are those of [`Node::run`], for each member, none of which is serial.
    #[inline(never)]
    unsafe fn fork(&mut self, thread: ThreadContext<'_>, turns: usize) -> Duration {
        self.threaded_runs += 1;
        let (pool, nanos_per_turn) = (thread.pool, self.cost.nanos / turns as f64);
        let (mut segments, mut busy, mut first_turn) = (0, Duration::ZERO, 0);
        // A `parents_first` loop shares one level at a time. The calling thread runs those that are too small for that.
        for level in 0..=self.nodes[0].plan.level_starts.len() {
            let level = self.nodes[0].plan.level(level, turns);
            if level.len() < turns && !(level.len() > 1 && pool.repays(nanos_per_turn * level.len() as f64)) {
                continue;
            }
            // SAFETY: the levels run in order, and the turns of one do not depend on each other.
            unsafe {
                busy += self.share(thread, first_turn..level.start, 1, &mut segments);
                busy += self.share(thread, level.clone(), pool.threads() * SEGMENTS_PER_THREAD, &mut segments);
            }
            first_turn = level.end;
        }
        // SAFETY: one segment runs the remaining turns in order.
        busy + unsafe { self.share(thread, first_turn..turns, 1, &mut segments) }
    }

    /// Cuts some turns into at most `most` segments, numbered from `used` on, and runs those on the workers.
    ///
    /// # Safety
    /// The duties are those of [`fork`](Self::fork). Turns of different segments do not depend on each other.
    unsafe fn share(
        &mut self,
        thread: ThreadContext<'_>,
        turns: Range<usize>,
        most: usize,
        used: &mut usize,
    ) -> Duration {
        let (first_segment, segments) = (*used, turns.len().min(most));
        if segments == 0 {
            return Duration::ZERO;
        }
        *used += segments;
        self.nodes.iter_mut().for_each(|node| node.widen(*used, thread.pool.threads()));
        let first_turn = |part: usize| turns.start + (part as u64 * turns.len() as u64 / segments as u64) as usize;
        thread.pool.share(segments, &|worker, part| {
            let thread = ThreadContext { segment: first_segment + part, worker, ..thread };
            // SAFETY: each segment, with its turns, is claimed once, and no two calls at a time have one worker.
            unsafe { self.run_turns(&thread, first_turn(part)..first_turn(part + 1)) };
        })
    }
}

#[inline(never)]
fn finish_member(node: &mut Node, world: &mut World, conditions: &mut [Condition], failures: &mut PassFailures) {
    let result = node.finish(world);
    if node.holds_world {
        condition::set_saving_run(node, conditions, false);
    }
    if !node.conditions.is_empty() && !matches!(result, Err((_, false))) {
        condition::settle(node, conditions, world, Read::ByCondition);
    }
    result.unwrap_or_else(|(failure, _)| failures.note(failure));
}

pub(super) fn assert_no_conflict(earlier: &[Node], later: &Node, overlap: Overlap) {
    for earlier in earlier {
        if let Some(item) = earlier.access.conflict(&later.access, overlap) {
            panic!("`{}` must wait for `{}` over `{item}`", later.name, earlier.name);
        }
    }
}
