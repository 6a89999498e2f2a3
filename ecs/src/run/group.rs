//! Runs systems together: fused by turns in a group, spread over the pool, and groups side by side in a wave.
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
use super::node::Node;
use super::plan::Span;
use super::system::Loops;
use super::turns::{Step, Turns};
use crate::param::site::ThreadContext;
use crate::param::state::Read;
use crate::pool::{Pool, Stopwatch};
use crate::rules::overlap::Overlap;
use crate::rules::term::Trait;
use crate::storage::CHUNK_ROWS;
use crate::storage::ids::ComponentId;
use crate::storage::prefetch::Stream;
use crate::world::World;
use crate::world::access::WorldCell;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Enough that the last segment keeps the other workers waiting only briefly.
const SEGMENTS_PER_THREAD: usize = 32;

/// Fewer rows than this tend to stay in cache from one tick to the next.
const PIECES_FROM_ROWS: usize = 128 * CHUNK_ROWS;

/// More columns than this, loaded ahead, would push each other out of the first cache.
const MAX_STREAMS: usize = 8;

/// The threads, and the least work that is worth handing to them.
pub(crate) struct Workforce {
    pub(crate) pool: Pool,
    pub(crate) fork_nanos: f64,
}

pub(crate) struct Group {
    /// If several: chunk loops that may be fused, and whose plans hold only whole chunks.
    nodes: Vec<Node>,
    can_fork: bool,
    is_service: bool,
    /// For several members, as of a layout version of the world.
    turns: Turns,
    cut_for: Option<u64>,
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
            in_pieces: 0,
            prefetched: Vec::new(),
            cost: Cost::default(),
            threaded_runs: 0,
        }
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// From start to end of the last timed run.
    pub(crate) fn time(&self) -> Option<Duration> {
        self.cost.wall_time
    }

    /// No member begins after a failure, of this group or an earlier one.
    #[inline(never)]
    fn begin(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        pool: &Pool,
        begun: &mut Result<(), Box<SystemFailure>>,
    ) {
        for node in &mut self.nodes {
            node.has_begun = false;
            if begun.is_ok()
                && let Err(failure) = condition::begin(node, conditions, world, pool)
            {
                *begun = Err(failure);
            }
        }
    }

    #[inline(never)]
    fn finish(&mut self, world: &mut World, conditions: &mut [Condition], failures: &mut PassFailures) {
        for node in self.nodes.iter_mut().filter(|node| node.has_begun) {
            let result = node.finish(world);
            if node.holds_world {
                condition::set_saving_run(node, conditions, false);
            }
            if !node.conditions.is_empty() && !matches!(result, Err((_, false))) {
                condition::settle(node, conditions, world, Read::ByCondition);
            }
            result.unwrap_or_else(|(failure, _)| failures.note(failure));
        }
    }

    /// Runs the members that have begun.
    ///
    /// # Safety
    /// The world is the one that they were bound to, and since their `begin` has been changed only by
    /// that of other systems. Nothing that conflicts with them runs meanwhile.
    #[inline]
    unsafe fn run(&mut self, world: WorldCell<'_>, workforce: &Workforce) {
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
        let (rows, turns) = if self.is_service { (1, 1) } else { self.plan(unsafe { world.get() }) };
        let stopwatch = self.cost.begin_run(rows).then(Stopwatch::start);
        let pool = &workforce.pool;
        let mut work = None;
        let thread = ThreadContext { world, pool, segment: 0, worker: 0 };
        if self.is_service {
            // SAFETY: the service has begun on this world, and the caller keeps conflicting systems away.
            unsafe { self.nodes[0].run(&thread, &[]) };
        } else if self.cost.nanos >= workforce.fork_nanos && self.can_fork && turns > 1 && pool.threads() > 1 {
            // SAFETY: the members are planned and none is serial, and the caller keeps conflicting systems away.
            work = Some(unsafe { self.fork(thread, turns) });
        } else {
            // SAFETY: the members are planned, and only this thread runs them.
            unsafe { self.run_turns(&thread, 0..turns) };
        }
        if let Some(wall_time) = stopwatch.and_then(|stopwatch| stopwatch.elapsed()) {
            self.cost.record(wall_time, work.unwrap_or(wall_time));
        }
    }

    /// Returns the rows that the running members visit between them, and the number of turns.
    #[inline]
    fn plan(&mut self, world: &World) -> (usize, usize) {
        if let [node] = &mut self.nodes[..] {
            node.plan(world);
            return (node.plan.rows, node.plan.spans.len());
        }
        if self.cut_for != Some(world.tables().layout_version()) {
            self.nodes.iter_mut().for_each(|node| node.plan(world));
            self.turns.cut(self.nodes.len(), |member| &self.nodes[member].plan.spans);
            self.choose_pieces(world);
            self.cut_for = Some(world.tables().layout_version());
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
    #[inline]
    unsafe fn run_turns(&self, thread: &ThreadContext<'_>, turns: Range<usize>) {
        if let [node] = &self.nodes[..] {
            // SAFETY: a single system's turns are its spans.
            unsafe { node.run(thread, &node.plan.spans[turns]) };
            return;
        }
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
        let segments = turns.min(thread.pool.threads() * SEGMENTS_PER_THREAD);
        self.nodes.iter_mut().for_each(|node| node.widen(segments, thread.pool.threads()));
        self.threaded_runs += 1;
        let (next_segment, busy_nanos) = (AtomicUsize::new(0), AtomicU64::new(0));
        let first_turn = |segment: usize| (segment as u64 * turns as u64 / segments as u64) as usize;
        each_worker(thread.pool, 0..segments.min(thread.pool.threads()), &|worker| {
            let stopwatch = Stopwatch::start();
            loop {
                let segment = next_segment.fetch_add(1, Relaxed);
                if segment >= segments {
                    break;
                }
                // SAFETY: each segment, with its turns, is claimed once, and each worker is one call.
                unsafe {
                    self.run_turns(
                        &ThreadContext { segment, worker, ..thread },
                        first_turn(segment)..first_turn(segment + 1),
                    )
                };
            }
            busy_nanos.fetch_add(stopwatch.elapsed().unwrap_or_default().as_nanos() as u64, Relaxed);
        });
        Duration::from_nanos(busy_nanos.into_inner())
    }
}

fn each_worker(pool: &Pool, workers: Range<usize>, work: &(dyn Fn(usize) + Sync)) {
    if workers.len() == 1 {
        return work(workers.start);
    }
    let middle = workers.start + workers.len() / 2;
    pool.join(|| each_worker(pool, workers.start..middle, work), || each_worker(pool, middle..workers.end, work));
}

fn assert_no_conflict(earlier: &[Node], later: &Node, overlap: Overlap) {
    for earlier in earlier {
        if let Some(item) = earlier.access.conflict(&later.access, overlap) {
            panic!("`{}` must wait for `{}` over `{item}`", later.name, earlier.name);
        }
    }
}

/// Groups that do not conflict, and so may run side by side.
pub(crate) struct Wave {
    groups: Vec<Group>,
    /// Whether it begins a cohort: the systems that all run, on any settings, even if one of them panics.
    pub(crate) begins_cohort: bool,
    /// Whether it is one system that takes `&World` or `&mut World`.
    pub(crate) takes_world: bool,
    has_commands: bool,
    pub(crate) side_by_side_runs: u64,
}

impl Wave {
    /// Panics if systems of different groups conflict.
    pub(super) fn new(groups: Vec<Group>, begins_cohort: bool) -> Self {
        for (at, group) in groups.iter().enumerate() {
            for (earlier, later) in groups[..at].iter().flat_map(|it| group.nodes.iter().map(move |node| (it, node))) {
                assert_no_conflict(&earlier.nodes, later, Overlap::SideBySide);
            }
        }
        let has = |wanted| groups.iter().flat_map(|group| &group.nodes).any(|node| node.access.has(wanted));
        let (takes_world, has_commands) = (has(Trait::World), has(Trait::Commands));
        Self { groups, begins_cohort, takes_world, has_commands, side_by_side_runs: 0 }
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.groups.iter().flat_map(|group| &group.nodes)
    }

    pub(crate) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.groups.iter_mut().flat_map(|group| &mut group.nodes)
    }

    #[inline]
    pub(crate) fn apply_commands(&mut self, world: &mut World, first_refusal: &mut Option<Box<SystemFailure>>) {
        if self.has_commands {
            self.nodes_mut().for_each(|node| node.apply(world, first_refusal));
        }
    }

    /// Whether the time that overlapping would save, going by the last run, repays the hand-off.
    #[inline]
    fn is_worth_overlapping(&self, workforce: &Workforce) -> bool {
        self.groups.len() > 1 && {
            let costs = self.groups.iter().map(|group| group.cost.nanos);
            let (total, longest) =
                costs.fold((0.0, 0.0_f64), |(total, longest), cost| (total + cost, longest.max(cost)));
            total - longest >= workforce.fork_nanos && workforce.pool.threads() > 1
        }
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        workforce: &Workforce,
        failures: &mut PassFailures,
    ) {
        let overlap = self.is_worth_overlapping(workforce);
        self.side_by_side_runs += u64::from(overlap);
        let at_once = if overlap { self.groups.len() } else { 1 };
        let mut rest = &mut self.groups[..];
        while !failures.is_stopped
            && let Some(groups) = rest.split_off_mut(..at_once)
        {
            // If a system cannot begin, those before it still run.
            let mut begun = Ok(());
            for group in &mut *groups {
                group.begin(world, conditions, &workforce.pool, &mut begun);
            }
            // SAFETY: the groups have just begun on this world, which is borrowed mutably, and
            // `new` has checked that they do not conflict.
            unsafe {
                match groups {
                    [group] => group.run(WorldCell::new(world), workforce),
                    _ => run_side_by_side(groups, WorldCell::new(world), workforce),
                }
            }
            groups.iter_mut().for_each(|group| group.finish(world, conditions, failures));
            begun.unwrap_or_else(|failure| failures.stop(failure));
        }
    }
}

/// # Safety
/// The duties are those of [`Group::run`], for each group. They do not conflict with each other.
#[inline(never)]
unsafe fn run_side_by_side(groups: &mut [Group], world: WorldCell<'_>, workforce: &Workforce) {
    if let [group] = groups {
        // SAFETY: the caller promises that the group has begun on this world, and that nothing conflicts with it.
        return unsafe { group.run(world, workforce) };
    }
    let (left, right) = groups.split_at_mut(groups.len() / 2);
    // SAFETY: the halves have different groups, which the caller promises do not conflict.
    let run = |half: &mut [Group]| unsafe { run_side_by_side(half, world, workforce) };
    workforce.pool.join(|| run(left), || run(right));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::Query;
    use crate::run::rows::scalar_rows;
    use crate::run::service::service;
    use crate::run::simd::Simd;
    use crate::run::system::{Options, System};
    use crate::storage::component::Component;
    use crate::storage::entity::Entity;
    use crate::storage::place::Whole;
    use crate::world::roster::Member;
    use std::marker::PhantomData;
    use std::sync::Arc;

    struct Heat;

    impl Component for Heat {
        type Storage = Whole;
    }

    const OPTIONS: Options =
        Options { names: &["heat"], parallel: false, serial: false, per_chunk: false, parents_first: false };

    fn warm() -> System {
        scalar_rows(PhantomData::<((&mut Heat,), ())>, OPTIONS, |_| {})
    }

    fn feel() -> System {
        scalar_rows(PhantomData::<((&Heat,), ())>, OPTIONS, |_| {})
    }

    fn feel_others() -> System {
        scalar_rows(
            PhantomData::<((Entity, Query<&Heat>), ())>,
            Options { names: &["me", "others"], ..OPTIONS },
            |_| {},
        )
    }

    fn idle() -> System {
        service::<(), (), (), _>(PhantomData, Options { names: &[], ..OPTIONS }, |()| {})
    }

    fn wave(groups: &[&[fn() -> System]]) -> Wave {
        let mut keys = Default::default();
        let mut node = |system: &fn() -> System| {
            let member = Arc::new(Member::new(String::new(), false, None));
            Node::new(system().blueprint, 0, member, Simd::Baseline, &mut keys).unwrap()
        };
        Wave::new(groups.iter().map(|systems| Group::new(systems.iter().map(&mut node).collect())).collect(), true)
    }

    #[test]
    fn readers_share_a_wave_and_a_writer_is_fused_with_a_reader_of_its_own_row() {
        assert_eq!(wave(&[&[feel], &[feel], &[idle]]).groups().len(), 3);
        assert_eq!(wave(&[&[warm, feel]]).nodes().count(), 2);
    }

    #[test]
    #[should_panic(expected = "`feel` must wait for `warm` over `Heat`")]
    fn a_wave_refuses_a_reader_beside_a_writer() {
        wave(&[&[warm], &[idle], &[feel]]);
    }

    #[test]
    #[should_panic(expected = "`feel_others` must wait for `warm` over `Heat`")]
    fn a_group_refuses_a_reader_of_other_rows_after_a_writer() {
        wave(&[&[warm, feel_others]]);
    }

    #[test]
    #[should_panic(expected = "`idle` cannot be fused, because it is not a loop")]
    fn a_group_refuses_a_service() {
        wave(&[&[warm, idle]]);
    }
}
