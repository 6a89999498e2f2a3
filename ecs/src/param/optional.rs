//! `Option<P>`: a parameter that may be absent.

use super::site::{Call, Site};
use super::state::{Obstacle, Read, Setup, Start, State};
use super::steps::{Param, Sealed};
use crate::rules::term::Term;
use crate::world::World;

/// A parameter that may be wrapped in an `Option`.
///
/// # Safety
/// If `is_present` and `has_row` are true, the steps that they guard find their value.
pub unsafe trait Optional: Param {
    /// Whether `open` and `context` may be called.
    fn is_present(state: &Self::State, site: &Site<'_>) -> bool;

    /// Whether `hold` may be called.
    #[inline(always)]
    fn has_row(_: &Self::Context, _: Call) -> bool {
        true
    }

    /// A service is there for all lanes or for none. A component overrides this.
    ///
    /// # Safety
    /// The caller has the duties of [`Param::lane_item`].
    #[inline(always)]
    unsafe fn optional_lane_item<'a>(
        lane: &'a mut Option<Self::Lane>,
        common: &'a mut Option<Self::Held>,
        call: Call,
    ) -> Option<Self::Item<'a>> {
        let common = common.as_mut()?;
        // SAFETY: a service that `common` has is in every lane too, and the caller has the duties of a loop.
        Some(unsafe { Self::lane_item(lane.as_mut().unwrap_unchecked(), common, call) })
    }
}

impl<P: Optional> Sealed for Option<P> {}
// SAFETY: it declares and touches what `P` does, and takes the steps of `P` only where that is present.
unsafe impl<P: Optional> Param for Option<P> {
    const TERM: Term = Term::Optional(&P::TERM);
    const SPLIT: bool = P::SPLIT;
    const COPIES_WIDE_ROWS: bool = P::COPIES_WIDE_ROWS;
    type State = OptionalState<P::State>;
    type Base = Option<P::Base>;
    type Context = Option<P::Context>;
    type Held = Option<P::Held>;
    type Item<'a> = Option<P::Item<'a>>;
    const FITS_LANES: bool = P::FITS_LANES;
    type Lane = Option<P::Lane>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        OptionalState(P::init(setup))
    }

    #[inline(always)]
    unsafe fn open(OptionalState(state): &Self::State, site: &Site<'_>) -> Self::Base {
        // SAFETY: `P` is present, and the caller has the duties of a loop.
        P::is_present(state, site).then(|| unsafe { P::open(state, site) })
    }

    #[inline(always)]
    unsafe fn context(OptionalState(state): &Self::State, site: &Site<'_>) -> Self::Context {
        // SAFETY: `P` is present, and the caller has the duties of a loop.
        if P::is_present(state, site) { Some(unsafe { P::context(state, site) }) } else { None }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: there is a context whenever there is a base.
        let (base, context) = (base?, unsafe { context.as_mut().unwrap_unchecked() });
        if !P::has_row(context, call) {
            return None;
        }
        // SAFETY: `P` is present and has the row, and the caller has the duties of a loop.
        Some(unsafe { P::hold(base, context, call) })
    }

    #[inline(always)]
    unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
        // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
        Some(unsafe { P::item(held.as_mut()?, call) })
    }

    #[inline(always)]
    unsafe fn release(held: &mut Self::Held) {
        if let Some(held) = held {
            // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
            unsafe { P::release(held) };
        }
    }

    #[inline(always)]
    unsafe fn close(context: &mut Self::Context) {
        if let Some(context) = context {
            // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
            unsafe { P::close(context) };
        }
    }

    #[inline(always)]
    unsafe fn to_lane(item: Self::Item<'_>) -> Self::Lane {
        // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
        Some(unsafe { P::to_lane(item?) })
    }

    #[inline(always)]
    unsafe fn lane_item<'a>(lane: &'a mut Self::Lane, common: &'a mut Self::Held, call: Call) -> Self::Item<'a> {
        // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
        unsafe { P::optional_lane_item(lane, common, call) }
    }

    #[inline(always)]
    unsafe fn from_lane(lane: Self::Lane, item: Self::Item<'_>) {
        if let (Some(lane), Some(item)) = (lane, item) {
            // SAFETY: only a `P` that is present gets this step, in the order in which the loop takes them.
            unsafe { P::from_lane(lane, item) };
        }
    }

    #[inline]
    fn visited(OptionalState(state): &Self::State, site: &Site<'_>, called: &[bool]) {
        if P::is_present(state, site) {
            P::visited(state, site, called);
        }
    }
}

/// The state of a parameter in an `Option`, which may be absent.
pub struct OptionalState<S>(S);

impl<S: State> State for OptionalState<S> {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        match self.0.begin(start) {
            Err(Obstacle::MissingResource(_) | Obstacle::NoMatch(_)) => Ok(()),
            result => result,
        }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        self.0.catch_up(world, read);
    }
}
