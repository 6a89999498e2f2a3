//! Answers questions of any radius about one list of points.
//!
//! A grid answers nearly all: a small circle covers a few stretches of it, with no branch that the CPU cannot predict. It
//! declines a question that meets too many cells or points, and the first of those builds a tree.

use super::cells::Cells;
use super::grid::{Grid, Means};
use super::lazy::Lazy;
use super::points::{Bounds, Place, Points, distance, is_finite};
use super::scan::{Hits, Ring};
use super::tree::{Tree, Walk};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The group of no point.
pub(crate) const NO_GROUP: u32 = u32::MAX;
/// A search for the nearest looks so much farther each time that it has found nothing.
const GROWTH: f32 = 3.0;
const MOST_CIRCLES: u32 = 6;
/// The square of less may underflow.
const LEAST_REACH: f32 = 1e-18;
/// Its first circle should hold a few points. With more than these, the tree finds the best of them sooner.
const CROWD: u32 = 32;
/// So many declined searches for the nearest look at every point, which together takes less than building the tree.
const SEARCHES_BEFORE_TREE: u32 = 12;

#[derive(Default)]
pub(crate) struct Index {
    grid: Grid,
    bounds: Bounds,
    /// The width of a cell.
    width: f32,
    tree: Lazy<Tree>,
    declined: AtomicU32,
}

impl Clone for Index {
    fn clone(&self) -> Self {
        Self {
            grid: self.grid.clone(),
            bounds: self.bounds,
            width: self.width,
            tree: Lazy::default(),
            declined: self.declined.load(Relaxed).into(),
        }
    }
}

/// A question to an index.
#[derive(Clone, Copy)]
pub(crate) struct Question {
    place: Place,
    /// It is NaN if nothing counts.
    radius: f32,
    /// The group whose points do not count, or `NO_GROUP`.
    skipped: u32,
}

impl Question {
    #[inline]
    pub(crate) fn new(place: Place, radius: f32, skipped: u32) -> Self {
        Self { place, radius: if radius >= 0.0 && is_finite(place) { radius } else { f32::NAN }, skipped }
    }

    /// The greatest squared distance that counts. No distance is at most NaN.
    #[inline(always)]
    fn most(&self) -> f32 {
        self.radius * self.radius
    }
}

/// All within a radius whose squared distance is above `least`.
#[inline(always)]
fn ring(place: Place, least: f32, radius: f32) -> Ring {
    // Far enough for every point that rounding, or a square that underflows or overflows, lets through.
    let reach =
        if (radius * radius).is_finite() { f64::from(radius) * 1.000_001 + f64::from(LEAST_REACH) } else { 1e100 };
    Ring { place, least, most: radius * radius, reach }
}

impl Index {
    pub(super) fn rebuild(&mut self, points: &Points, means: Means<'_>) {
        self.bounds = points.bounds();
        self.grid.sort(Cells::for_points(points, self.bounds), points, means);
        self.width = (self.grid.cells().width() as f32).max(LEAST_REACH);
        self.tree.reset();
        *self.declined.get_mut() = 0;
    }

    /// For points that may share a name: a look at every point might break a tie among those otherwise than the tree does.
    pub(super) fn always_use_tree(&mut self) {
        *self.declined.get_mut() = SEARCHES_BEFORE_TREE;
    }

    /// Makes the answers positions in a longer list, from which the points were picked.
    pub(super) fn renumber(&mut self, positions: &[u32]) {
        self.grid.renumber(positions);
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_build(|tree| tree.rebuild(&self.grid))
    }

    #[inline(always)]
    fn counts(&self, at: usize, skipped: u32) -> bool {
        skipped == NO_GROUP || self.grid.sorted().groups[at] != skipped
    }

    /// The position in the list and the name of a sorted point.
    #[inline(always)]
    fn answer(&self, at: usize) -> Answer {
        // With no way to panic, the load goes away where the position is not used.
        Answer { position: self.grid.order().get(at).copied().unwrap_or(0), name: self.grid.sorted().names[at] }
    }

    /// The points that count. Their order depends only on the list and the question.
    #[inline]
    pub(crate) fn within(&self, question: Question) -> Within<'_> {
        let waiting = self.is_in_reach(question).then_some(question);
        Within { index: self, skipped: question.skipped, waiting, hits: Hits::default(), walk: None }
    }

    /// Appends the positions of the same, in the same order.
    pub(crate) fn list_within(&self, question: Question, positions: &mut Vec<u32>) {
        let (Question { place, radius, skipped }, mut hits) = (question, Hits::default());
        if skipped == NO_GROUP && self.is_in_reach(question) && hits.search(&self.grid, &ring(place, -1.0, radius)) {
            let order = self.grid.order();
            hits.visit_all(|at| positions.push(order[at]));
        } else {
            positions.extend(self.within(question).map(|answer| answer.position));
        }
    }

    /// Whether the question is about anywhere near the points. Many are not, and end here without a call.
    #[inline(always)]
    fn is_in_reach(&self, question: Question) -> bool {
        self.bounds.distance(question.place) <= question.most() && self.grid.placed() > 0
    }

    /// The nearest point that counts.
    #[inline]
    pub(crate) fn nearest(&self, question: Question) -> Option<Answer> {
        if self.is_in_reach(question) { self.find_nearest(question) } else { None }
    }

    fn find_nearest(&self, question: Question) -> Option<Answer> {
        let (Question { place, skipped, .. }, mut circles) = (question, Circles::default());
        let (sorted, mut best) = (self.grid.sorted(), Best::within(question.most()));
        let counts = |at: usize| self.counts(at, skipped);
        while best.at.is_none() && circles.widen(self, question) {
            // Comparing one number for each needs no branch.
            let key =
                |at: usize| u64::from(distance(place, sorted.place(at)).to_bits()) << 32 | u64::from(sorted.names[at]);
            let (mut least, mut winner) = (u64::MAX, None);
            for at in circles.hits.by_ref().filter(|&at| counts(at)) {
                let key = key(at);
                (least, winner) = std::hint::select_unpredictable(key < least, (key, Some(at)), (least, winner));
            }
            best.at = winner;
        }
        if circles.is_declined {
            if self.tree.get().is_none() && self.declined.fetch_add(1, Relaxed) < SEARCHES_BEFORE_TREE {
                (0..self.grid.placed())
                    .for_each(|at| best.offer(distance(place, sorted.place(at)), &sorted.names, at, counts));
            } else {
                self.tree().nearest(&self.grid, place, skipped, &mut { counts }, &mut best);
            }
        }
        best.at.map(|at| self.answer(at))
    }

    /// The nearest of those that `accept` agrees to. It is asked only of some, which depend only on the list and the question.
    #[inline]
    pub(crate) fn nearest_where(&self, question: Question, mut accept: impl FnMut(Answer) -> bool) -> Option<Answer> {
        if !self.is_in_reach(question) {
            return None;
        }
        let (Question { place, skipped, .. }, mut circles) = (question, Circles::default());
        let (sorted, mut best) = (self.grid.sorted(), Best::within(question.most()));
        let mut accept = std::convert::identity(
            #[inline(always)]
            |at: usize| self.counts(at, skipped) && accept(self.answer(at)),
        );
        while best.at.is_none() && circles.widen(self, question) {
            for at in &mut circles.hits {
                let is_better = best.at.is_none() || best.loses_to(distance(place, sorted.place(at)), sorted.names[at]);
                if is_better && accept(at) {
                    best = Best {
                        distance: distance(place, sorted.place(at)),
                        name: sorted.names[at].into(),
                        at: Some(at),
                    };
                }
            }
        }
        if circles.is_declined {
            let mut accept_new = |at: usize| distance(place, sorted.place(at)) > circles.least && accept(at);
            self.tree().nearest(&self.grid, place, skipped, &mut accept_new, &mut best);
        }
        best.at.map(|at| self.answer(at))
    }
}

/// A point that was found.
#[derive(Clone, Copy)]
pub(crate) struct Answer {
    /// In the list.
    pub(crate) position: u32,
    pub(crate) name: u32,
}

/// Ever wider circles around a place, each with the points that the one before it did not have.
#[derive(Default)]
struct Circles {
    hits: Hits,
    /// How far the last one reached into the points' bounds, or 0 before the first; and its radius.
    depth: f32,
    radius: f32,
    /// The squared radius of the one before it.
    least: f32,
    rounds: u32,
    /// Whether the search must be finished in another way.
    is_declined: bool,
}

impl Circles {
    /// False if there is no other. The question is in reach.
    fn widen(&mut self, index: &Index, Question { place, radius: limit, skipped }: Question) -> bool {
        let is_first = self.depth == 0.0;
        if !is_first && self.radius >= limit {
            return false;
        }
        self.least = if is_first { -1.0 } else { self.radius * self.radius };
        self.depth = if is_first { Self::first_depth(index, place) } else { self.depth * GROWTH };
        let gap = index.bounds.distance(place);
        let radius = if gap == 0.0 { self.depth } else { gap.sqrt() * 1.000_001 + self.depth };
        // A circle that is nearly the last is not worth a search of its own.
        self.radius = if radius * 1.5 < limit { radius } else { limit };
        let is_crowded = |hits: &Hits| is_first && skipped == NO_GROUP && hits.total() > CROWD;
        self.is_declined =
            !self.hits.search(&index.grid, &ring(place, self.least, self.radius)) || is_crowded(&self.hits);
        self.rounds += 1;
        self.is_declined |= self.rounds > MOST_CIRCLES;
        !self.is_declined
    }

    /// A cell's width, or less in a cell that is much fuller than most.
    #[inline]
    fn first_depth(Index { grid, width, .. }: &Index, place: Place) -> f32 {
        let cells = grid.cells();
        let bucket = if cells.axes() == 3 { cells.bucket_in_box::<3>(place) } else { cells.bucket_in_box::<2>(place) };
        match grid.starts().get(bucket as usize..bucket as usize + 2).map_or(0, |ends| ends[1] - ends[0]) {
            ..8 => *width,
            points if cells.axes() == 3 => width * (2.0 / points as f32).sqrt().sqrt(),
            points => width * (2.0 / points as f32).sqrt(),
        }
    }
}

/// The nearest point so far. Until there is one, it has the greatest distance that counts, and a name above all others.
pub(super) struct Best {
    distance: f32,
    name: u64,
    /// Its sorted position in the grid.
    at: Option<usize>,
}

impl Best {
    #[inline(always)]
    fn within(most: f32) -> Self {
        Self { distance: most, name: u64::MAX, at: None }
    }

    #[inline(always)]
    pub(super) fn loses_to(&self, distance: f32, name: u32) -> bool {
        (distance, u64::from(name)) < (self.distance, self.name)
    }

    /// Takes a point if it is better, and if `accept` then agrees.
    #[inline(always)]
    pub(super) fn offer(&mut self, distance: f32, names: &[u32], at: usize, mut accept: impl FnMut(usize) -> bool) {
        if distance <= self.distance && self.loses_to(distance, names[at]) && accept(at) {
            *self = Self { distance, name: names[at].into(), at: Some(at) };
        }
    }
}

/// Yields the points within a radius.
#[derive(Clone)]
pub(crate) struct Within<'a> {
    index: &'a Index,
    skipped: u32,
    /// The first `next` searches. By then the iterator has been moved into place, with no hits to copy.
    waiting: Option<Question>,
    hits: Hits,
    /// If the grid has declined.
    walk: Option<Walk<'a>>,
}

impl Within<'_> {
    fn search(&mut self, question: Question) {
        let (index, Question { place, radius, skipped }) = (self.index, question);
        if !self.hits.search(&index.grid, &ring(place, -1.0, radius)) {
            self.walk = Some(index.tree().within(place, question.most(), skipped));
        }
    }
}

impl Iterator for Within<'_> {
    type Item = Answer;

    #[inline(always)]
    fn next(&mut self) -> Option<Answer> {
        loop {
            let at = match self.hits.next() {
                Some(at) => at,
                None if let Some(question) = self.waiting.take() => {
                    self.search(question);
                    continue;
                }
                None => self.walk.as_mut()?.next()?,
            };
            if self.index.counts(at, self.skipped) {
                return Some(self.index.answer(at));
            }
        }
    }
}
