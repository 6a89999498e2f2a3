//! Runs one system, or several fused ones, on one thread or spread over the pool.
//!
//! The rows are cut into turns of about a chunk. In each turn every member runs its own spans of those
//! rows, while they are in cache. A threaded run cuts the turns into lanes of consecutive ones, which
//! the workers claim as they become free.

use super::Settings;
use super::cost::Cost;
use super::node::{Node, Seat};
use crate::param::site::SharedWorld;
use crate::pool::{Pool, Stopwatch};
use crate::storage::CHUNK_ROWS;
use crate::storage::component::ComponentId;
use crate::storage::prefetch::Stream;
use crate::system::Outcome;
use crate::system::plan::Span;
use crate::world::World;
use smallvec::SmallVec;
use std::error::Error;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Enough that the last lane keeps the other workers waiting only briefly.
const LANES_PER_THREAD: usize = 32;

/// Fewer rows than this tend to stay in cache from one tick to the next.
const PIECES_FROM_ROWS: usize = 128 * CHUNK_ROWS;

/// More columns than this, loaded ahead, would push each other out of the first cache.
const MAX_STREAMS: usize = 8;

pub(super) struct Group {
    /// If several: chunk loops that may be fused, and whose plans hold only whole chunks.
    pub(super) nodes: Vec<Node>,
    can_fork: bool,
    is_service: bool,
    /// For several members: the span at which each one starts each turn, and then ends the last.
    cuts: Vec<usize>,
    /// The world's layout version when the cuts were made.
    cut_for: Option<u64>,
    /// How many members, from the first, run chunks in pieces, and the columns that they use.
    in_pieces: usize,
    prefetched: Vec<ComponentId>,
    pub(super) cost: Cost,
    pub(super) threaded_runs: u64,
    /// What a service returned, until it is reported.
    pub(super) failure: Option<Box<dyn Error + Send + Sync>>,
}

impl Group {
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        Self {
            can_fork: nodes.iter().all(|node| node.serial_because.is_none()),
            is_service: nodes[0].blueprint.selector.is_none(),
            nodes,
            cuts: Vec::new(),
            cut_for: None,
            in_pieces: 0,
            prefetched: Vec::new(),
            cost: Cost::default(),
            threaded_runs: 0,
            failure: None,
        }
    }

    /// Runs the members that have begun.
    ///
    /// # Safety
    /// The world is the one that they were bound to, and since their `begin` has been changed only by
    /// that of other systems. Nothing that conflicts with them runs meanwhile.
    #[inline]
    pub(super) unsafe fn run(&mut self, world: SharedWorld, settings: &Settings) {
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
        let pool = &settings.pool;
        let mut work = None;
        let seat = Seat { world, pool, lane: 0, worker: 0 };
        if self.is_service {
            // SAFETY: passed on to the caller.
            if let Outcome::Failed(error) = unsafe { self.nodes[0].run(seat, &[]) } {
                self.failure = Some(error);
            }
        } else if self.cost.nanos >= settings.fork_nanos && self.can_fork && turns > 1 && pool.threads() > 1 {
            // SAFETY: the members are planned and none is serial; the caller vouches for the rest.
            work = Some(unsafe { self.fork(seat, turns) });
        } else {
            // SAFETY: the members are planned, and only this thread runs them.
            unsafe { self.run_turns(seat, 0..turns) };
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
        if self.cut_for != Some(world.layout_version) {
            self.nodes.iter_mut().for_each(|node| node.plan(world));
            self.cut_turns();
            self.choose_pieces(world);
            self.cut_for = Some(world.layout_version);
        }
        let rows = self.nodes.iter().filter(|node| node.is_running()).map(|node| node.plan.rows).sum();
        (rows, self.cuts.len() / self.nodes.len() - 1)
    }

    fn choose_pieces(&mut self, world: &World) {
        let is_large = |node: &&Node| node.plan.rows >= PIECES_FROM_ROWS && node.runs_in_pieces();
        let members = self.nodes.iter().take_while(is_large);
        self.in_pieces = members.clone().count();
        self.prefetched.clear();
        self.prefetched.extend(members.flat_map(|node| node.access.own_columns()).map(|id| world.components.id_of(id)));
        self.prefetched.sort_unstable();
        self.prefetched.dedup();
    }

    /// Each member's spans in a turn.
    #[inline]
    fn turn(&self, turn: usize) -> impl Iterator<Item = (&Node, &[Span])> {
        let members = self.nodes.len();
        let (starts, ends) = self.cuts[turn * members..][..2 * members].split_at(members);
        self.nodes.iter().zip(starts).zip(ends).map(|((node, &start), &end)| (node, &node.plan.spans[start..end]))
    }

    /// A turn ends as soon as any member has a chunk's worth of rows in it.
    fn cut_turns(&mut self) {
        let members = self.nodes.len();
        self.cuts.clear();
        self.cuts.resize(members, 0);
        loop {
            let previous = self.cuts.len() - members;
            let rest = |cuts: &[usize], member: usize| &self.nodes[member].plan.spans[cuts[previous + member]..];
            if (0..members).all(|member| rest(&self.cuts, member).is_empty()) {
                return;
            }
            let last = (0..members).fold(u64::MAX, |last, member| end_of_turn(rest(&self.cuts, member), last));
            for member in 0..members {
                let taken = rest(&self.cuts, member).iter().take_while(|span| span.position() <= last).count();
                self.cuts.push(self.cuts[previous + member] + taken);
            }
        }
    }

    /// # Safety
    /// As for [`Node::run`], for each member. No other thread has these turns.
    #[inline]
    unsafe fn run_turns(&self, seat: Seat<'_>, turns: Range<usize>) {
        if let [node] = &self.nodes[..] {
            // SAFETY: a single system's turns are its spans.
            unsafe { node.run(seat, &node.plan.spans[turns]) };
            return;
        }
        for turn in turns {
            // SAFETY: passed on to the caller.
            let done = if self.in_pieces > 1 { unsafe { self.run_pieces(seat, turn) } } else { 0 };
            for (node, spans) in self.turn(turn).skip(done) {
                // SAFETY: a chunk is in one turn for all members, and they meet only in their own rows.
                unsafe { node.run(seat, spans) };
            }
        }
    }

    /// Runs the first members on a turn that is one chunk, and returns how many they were. On the
    /// whole chunk, one would wait for memory and memory would then wait for the others.
    ///
    /// # Safety
    /// As for [`run_turns`](Self::run_turns).
    #[inline(never)]
    unsafe fn run_pieces(&self, seat: Seat<'_>, turn: usize) -> usize {
        let Some((_, &[chunk])) = self.turn(turn).next() else { return 0 };
        let members = self.turn(turn).take(self.in_pieces).take_while(|(_, spans)| *spans == [chunk]).count();
        // SAFETY: no loop takes `&mut World`, and the streams keep no reference.
        let world = unsafe { seat.world.get() };
        let streams = self.prefetched.iter().filter_map(|&component| chunk.stream(world, component, members));
        let mut streams: SmallVec<[Stream; MAX_STREAMS]> = streams.take(MAX_STREAMS).collect();
        for piece in chunk.pieces() {
            for node in &self.nodes[..members] {
                streams.iter_mut().for_each(Stream::step);
                // SAFETY: the piece is of this member's own span, and the members meet only in their own rows.
                unsafe { node.run(seat, &[piece]) };
            }
        }
        members
    }

    /// Returns the time that the workers were busy.
    ///
    /// # Safety
    /// As for [`Node::run`], for each member, none of which is serial.
    #[inline(never)]
    unsafe fn fork(&mut self, seat: Seat<'_>, turns: usize) -> Duration {
        let lanes = turns.min(seat.pool.threads() * LANES_PER_THREAD);
        self.nodes.iter_mut().for_each(|node| node.widen(lanes));
        self.threaded_runs += 1;
        let (next_lane, busy_nanos) = (AtomicUsize::new(0), AtomicU64::new(0));
        let first_turn = |lane: usize| (lane as u64 * turns as u64 / lanes as u64) as usize;
        each_worker(seat.pool, 0..lanes.min(seat.pool.threads()), &|worker| {
            let stopwatch = Stopwatch::start();
            loop {
                let lane = next_lane.fetch_add(1, Relaxed);
                if lane >= lanes {
                    break;
                }
                // SAFETY: each lane, with its turns, is claimed once, and each worker is one call.
                unsafe { self.run_turns(Seat { lane, worker, ..seat }, first_turn(lane)..first_turn(lane + 1)) };
            }
            busy_nanos.fetch_add(stopwatch.elapsed().unwrap_or_default().as_nanos() as u64, Relaxed);
        });
        Duration::from_nanos(busy_nanos.into_inner())
    }
}

/// The position at which these spans add up to a chunk, or `limit` if that comes first.
fn end_of_turn(spans: &[Span], limit: u64) -> u64 {
    let mut rows = 0;
    let mut within = spans.iter().take_while(|span| span.position() < limit);
    let last = within.find(|span| {
        rows += span.count();
        rows >= CHUNK_ROWS
    });
    last.map_or(limit, Span::position)
}

fn each_worker(pool: &Pool, workers: Range<usize>, work: &(dyn Fn(usize) + Sync)) {
    if workers.len() == 1 {
        return work(workers.start);
    }
    let middle = workers.start + workers.len() / 2;
    pool.join(|| each_worker(pool, workers.start..middle, work), || each_worker(pool, middle..workers.end, work));
}
