//! `Ref<T>`: a component of the visited entity, with whether the system has yet to see it.

use super::finder::Finder;
use super::members::own_lane;
use crate::param::optional::Optional;
use crate::param::site::{Call, Site};
use crate::param::state::{Setup, State};
use crate::param::steps::{Param, Sealed};
use crate::query::data::QueryData;
use crate::query::watched::{Ref, Seats, marks, news_of};
use crate::rules::term::Term;
use crate::storage::CHUNK_ROWS;
use crate::storage::component::Component;
use crate::storage::held::ReadHold;
use crate::storage::resources::News;

pub struct RefState(Seats);

impl State for RefState {
    const IS_INERT: bool = true;
}

/// The `Ref` context of a span. The marks are read before the loop, which so can still be vectorised.
pub struct NewsOfRows<T: Component> {
    news: [News; CHUNK_ROWS],
    finder: Finder<T>,
}

impl<T: Component> Sealed for Ref<'static, T> {}

// SAFETY: an archetype that has the column has it for every row, and `has_row` asks the set of a sparse type.
unsafe impl<T: Component> Optional for Ref<'static, T> {
    #[inline(always)]
    fn is_present(RefState((seat, _)): &RefState, site: &Site<'_>) -> bool {
        <&T>::is_present(&seat.component, site)
    }

    #[inline(always)]
    fn has_row(context: &NewsOfRows<T>, call: Call) -> bool {
        context.finder.has_row(call)
    }

    #[inline(always)]
    unsafe fn optional_lane_item<'a>(
        lane: &'a mut Option<(T, News)>,
        _: &'a mut Option<Self::Held>,
        _: Call,
    ) -> Option<Ref<'a, T>> {
        lane.as_ref().map(|(value, news)| Ref::new(value, *news))
    }
}

// SAFETY: it takes the steps of `&T`, and declares the marks that it also reads.
unsafe impl<T: Component> Param for Ref<'static, T> {
    const TERM: Term = <Self as QueryData>::TERM;
    const SPLIT: bool = <&T>::SPLIT;
    const COPIES_WIDE_ROWS: bool = <&T>::COPIES_WIDE_ROWS;
    type State = RefState;
    type Base = <&'static T as Param>::Base;
    type Context = NewsOfRows<T>;
    type Held = (ReadHold<T>, News);
    type Item<'a> = Ref<'a, T>;
    own_lane!(
        (T, News),
        <&T>::FITS_LANES,
        |item| {
            // SAFETY: it fits in lanes only if `&T` does.
            (unsafe { <&T>::to_lane(item.into_inner()) }, item.news())
        },
        |lane| Ref::new(&lane.0, lane.1)
    );

    fn init(setup: &mut Setup<'_>) -> RefState {
        RefState(<Self as QueryData>::register(setup.world, setup.reader))
    }

    #[inline(always)]
    unsafe fn open(RefState((seat, _)): &RefState, site: &Site<'_>) -> Self::Base {
        // SAFETY: the seat has the id of `T` in this world, and the caller has the duties of a loop.
        unsafe { <&T>::open(&seat.component, site) }
    }

    #[inline]
    unsafe fn context(&RefState(seats): &RefState, site: &Site<'_>) -> NewsOfRows<T> {
        let (marks, rows, mut news) = (marks::<T>(seats, site.table()), site.rows, [News::default(); CHUNK_ROWS]);
        for (nth, news) in news[..rows.count].iter_mut().enumerate() {
            *news = news_of::<T>(marks, rows.listed.map_or(rows.start + nth, |listed| listed[nth] as usize));
        }
        // SAFETY: the seat has the id of `T` in this world, and a context does not outlive its site.
        NewsOfRows { news, finder: unsafe { Finder::new(seats.0.component, site) } }
    }

    #[inline(always)]
    unsafe fn hold(base: Self::Base, context: &mut NewsOfRows<T>, call: Call) -> Self::Held {
        // SAFETY: the caller has the duties of a loop, and a span has a chunk's worth of calls at most.
        unsafe { (<&T>::hold(base, &mut context.finder, call), *context.news.get_unchecked(call.nth)) }
    }

    #[inline(always)]
    unsafe fn item((held, news): &mut Self::Held, call: Call) -> Ref<'_, T> {
        Ref::new(held.get(call.copies()), *news)
    }
}
