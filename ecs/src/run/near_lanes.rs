//! The vector loop of `Near`: a lane for each source, and its own next target in each turn.
//!
//! A batch's sources are copied into lanes, with an array for each word. They come by their number of targets, so the lanes of a
//! vector run out at about the same time and nearly all do useful work. A [deck](super::deal) holds the targets' values for some
//! turns in the same form, so the loop around the user's function has no search and no gather in it.

use super::deal::{LANES, Values, deal};
use super::near::Value;
use super::near_plan::Batch;
use super::pair_kernel::{PairKernels, Work, WorkWith};
use super::system::{Body, zero_sized_closure};
use crate::near::scan::TILE;
use crate::param::holding::Holding;
use crate::param::pair::{PairParam, Payload, Sampled};
use crate::param::site::{Call, Loop, Site, SpanRows};
use crate::param::steps::Param;
use crate::rules::term::Trait;
use crate::simd::Simd;
use crate::storage::place::{Word, WordAligned, gather, scatter};
use crate::unwind::HeldPanic;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A larger source or target would take too much of the stack, and gain nothing.
pub(super) const LANE_LIMIT: usize = 256;
/// The turns that are dealt at a time.
const DECK_TURNS: usize = 16;

type Lane<P> = <<P as PairParam<()>>::Source as Param>::Lane;

/// It has room for a `T` in whole groups of words.
#[repr(C, align(16))]
struct Grouped<T>(T);

/// Some turns, each with an array of `LANES` for each word of a `T`.
#[repr(C, align(64))]
struct Deck<T>(MaybeUninit<[[Grouped<T>; LANES]; DECK_TURNS]>);

impl<T> Deck<T> {
    const WORDS: usize = size_of::<T>() / size_of::<Word>();

    #[inline(always)]
    fn turn(&mut self, turn: usize) -> *mut Word {
        self.0.as_mut_ptr().cast::<[Grouped<T>; LANES]>().wrapping_add(turn).cast()
    }
}

/// Holds each row of a site in turn, with its number.
///
/// # Safety
/// The caller has the duties of a loop, which [`Param`] lists. The site is listed, with at most `TILE` rows.
#[inline(always)]
pub(super) unsafe fn each_source<S: Param>(
    state: &S::State,
    site: &Site<'_>,
    mut visit: impl FnMut(&mut Holding<'_, S>, usize),
) {
    // SAFETY: the steps come in the order that `Param` asks for, and the caller has the other duties of a loop.
    unsafe {
        let (base, mut context) = (S::open(state, site), S::context(state, site));
        for (nth, &row) in site.rows.listed.unwrap_or_default().iter().enumerate() {
            let call = Call { within: Loop::Pairs, offset: row as usize, nth, ends: None };
            let held = &mut S::hold(base, &mut context, call);
            let mut holding = Holding::<S>::new(held, call);
            visit(&mut holding, nth % TILE);
            holding.end();
        }
        S::close(&mut context);
    }
}

/// The targets of a run, in the order of their grid.
pub struct LaneWork<P: PairParam<(), Target: Sampled>> {
    /// They are followed by a group's worth of allocated memory, as are the names.
    pub(super) values: *const Value<P>,
    pub(super) names: *const u32,
    /// The CPU has it.
    pub(super) simd: Simd,
}

/// The lanes of a batch, with an array for each word.
#[repr(C, align(64))]
pub struct BatchLanes<L> {
    words: MaybeUninit<[WordAligned<L>; TILE]>,
    batch: *const Batch<'static>,
}

impl<L> BatchLanes<L> {
    #[inline(always)]
    fn lane(&mut self, lane: usize) -> *mut Word {
        self.words.as_mut_ptr().cast::<Word>().wrapping_add(lane)
    }
}

impl<P: PairParam<(), Source: PairKernels, Target: Sampled>> LaneWork<P> {
    /// # Safety
    /// The caller has the duties of a loop, on the site, which has the batch's rows. The sources fit in lanes. The batch's
    /// targets are positions among these, and the CPU has the kernel's level.
    #[inline(never)]
    pub(super) unsafe fn run(
        &self,
        kernel: <P::Source as PairKernels>::PairKernel<Self>,
        state: &<P::Source as Param>::State,
        site: &Site<'_>,
        batch: &Batch<'_>,
    ) {
        let mut lanes = BatchLanes::<Lane<P>> { words: MaybeUninit::uninit(), batch: std::ptr::from_ref(batch).cast() };
        let mut panic = HeldPanic::default();
        // SAFETY: each source has the lane of its place in the batch, which is filled, then worked on and then stored
        // back, also after a panic. The kernel's own site has no rows, and so borrows nothing of any.
        unsafe {
            each_source::<P::Source>(state, site, |holding, nth| {
                scatter(P::Source::to_lane(holding.item()), lanes.lane(nth), TILE)
            });
            // The spare lanes of the last vector get no call, but are loaded as values.
            for spare in batch.len..batch.len.next_multiple_of(LANES) {
                scatter(gather::<Lane<P>>(lanes.lane(0), TILE), lanes.lane(spare), TILE);
            }
            panic.catch(|| {
                P::Source::run_pairs(kernel, self, state, &Site { rows: SpanRows::default(), ..*site }, &mut lanes)
            });
            let store_back = || {
                each_source::<P::Source>(state, site, |holding, nth| {
                    P::Source::from_lane(gather(lanes.lane(nth), TILE), holding.item())
                });
            };
            // Only a hand-written impl of the trait behind `#[derive(SystemParam)]` can panic here. Rows would keep values that the body has moved away.
            catch_unwind(AssertUnwindSafe(store_back)).unwrap_or_else(|_| std::process::abort());
        }
        panic.raise();
    }
}

/// A lane's copy of its source, which goes back to the words also after a panic.
struct Loaded<L>(ManuallyDrop<L>, *mut Word);

impl<L> Loaded<L> {
    #[inline(always)]
    fn store(&mut self) {
        // SAFETY: only `work` makes one, from the words of a lane, and stores it once.
        unsafe { scatter(ManuallyDrop::take(&mut self.0), self.1, TILE) };
    }
}

impl<L> Drop for Loaded<L> {
    #[inline(always)]
    fn drop(&mut self) {
        self.store();
    }
}

impl<P: PairParam<(), Source: PairKernels, Target: Sampled>> Work for LaneWork<P> {
    type Source = P::Source;
    type Output = BatchLanes<Lane<P>>;
}

impl<P, F> WorkWith<F> for LaneWork<P>
where
    P: PairParam<(), Source: PairKernels, Target: Sampled>,
    F: Body + for<'a> Fn(P::Item<'a>),
{
    #[inline(always)]
    unsafe fn work(
        &self,
        _: &Site<'_>,
        lanes: &mut Self::Output,
        base: <P::Source as Param>::Base,
        context: &mut <P::Source as Param>::Context,
    ) {
        // Only `Random` asks who the two ends of a pair are.
        let needs_names = const { P::Source::TERM.has(Trait::Random) };
        let (mut values, mut names) = (Deck::<Value<P>>(MaybeUninit::uninit()), Deck::<u32>(MaybeUninit::uninit()));
        let call = Call { within: Loop::Pairs, offset: 0, nth: 0, ends: None };
        // SAFETY: of what is held, only the services are used, and those that fit in lanes store nothing back.
        // Holding a row touches none of its components, so it does no harm that another thread may have this one.
        let common = &mut unsafe { P::Source::hold(base, context, call) };
        // Given the number, LLVM would unroll the loop over the lanes before it tried to vectorise it.
        let (width, opaque_width) = (std::hint::black_box(LANES), std::hint::black_box(LANES));
        let opaque_zero = std::hint::black_box(0);
        // SAFETY: `width` is `LANES`, and `run` keeps the batch alive.
        let batch = unsafe {
            std::hint::assert_unchecked(width <= LANES);
            std::hint::assert_unchecked(width.is_multiple_of(LANES));
            &*lanes.batch
        };
        for block in 0..batch.len.div_ceil(LANES) {
            let of_block = |all: &[u32; TILE]| all.as_chunks::<LANES>().0[block];
            let (starts, counts, sources) = (of_block(&batch.starts), of_block(&batch.counts), of_block(&batch.names));
            let (words, turns) = (lanes.lane(block * LANES), counts.into_iter().fold(0, u32::max) as usize);
            let same_words = lanes.lane(block * LANES + opaque_zero);
            for turn in 0..turns {
                if turn.is_multiple_of(DECK_TURNS) {
                    let (targets, dealt) = (batch.targets[turn..].as_ptr(), DECK_TURNS.min(turns - turn));
                    // SAFETY: from the start of any list on there are as many targets as the longest has, each a position
                    // among the values and the names. A deck has room for its turns in whole groups.
                    unsafe {
                        let from = Values { first: self.values.cast(), words: Deck::<Value<P>>::WORDS };
                        deal(self.simd, from, targets, &starts, dealt, values.turn(0));
                        if needs_names {
                            deal(
                                self.simd,
                                Values { first: self.names.cast(), words: 1 },
                                targets,
                                &starts,
                                dealt,
                                names.turn(0),
                            );
                        }
                    }
                }
                let (values, names) = (values.turn(turn % DECK_TURNS), names.turn(turn % DECK_TURNS));
                // LLVM would skip storing a word back to where it came from, which takes a slow mask. So the lanes are
                // loaded from a copy, which is made through an address that it cannot recognise.
                let mut before = MaybeUninit::<[WordAligned<Lane<P>>; LANES]>::uninit();
                let before = before.as_mut_ptr().cast::<Word>();
                for word in 0..size_of::<WordAligned<Lane<P>>>() / size_of::<Word>() {
                    // SAFETY: both have an array for each word, and the block lies within the batch's lanes.
                    unsafe { same_words.add(word * TILE).copy_to_nonoverlapping(before.add(word * LANES), LANES) };
                }
                for lane in 0..width {
                    // SAFETY: both widths are `LANES`. `run` filled the lanes, each lane of the turn was dealt a value, and `F`
                    // came through `near`.
                    unsafe {
                        let mut loaded = Loaded::<Lane<P>>(gather(before.add(lane), LANES), words.add(lane));
                        let value = gather::<Value<P>>(values.add(lane), LANES);
                        let name = if needs_names { gather(names.add(lane), LANES) } else { 0 };
                        let (source, count) = (*sources.get_unchecked(lane), *counts.get_unchecked(lane));
                        // LLVM cannot prove this, and so moves no load past it. One that it moved into the branch would need a mask.
                        std::hint::assert_unchecked(lane < opaque_width);
                        if (turn as u32) < count {
                            let source = P::Source::lane_item(
                                &mut loaded.0,
                                common,
                                Call { ends: Some([source, name]), ..call },
                            );
                            zero_sized_closure::<F>()(P::item(
                                source,
                                &mut P::Target::lend(&value.0),
                                &mut Payload::none(),
                            ));
                        }
                        ManuallyDrop::new(loaded).store();
                    }
                }
            }
        }
    }
}
