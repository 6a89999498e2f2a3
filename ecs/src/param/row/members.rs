//! The members of [`Param`](crate::param::steps::Param) that the parameters of a row share.

/// The members of every parameter that borrows the component `$T`.
macro_rules! component_state {
    ($T:ident) => {
        const SPLIT: bool = is_split::<$T>();
        const COPIES_WIDE_ROWS: bool = !is_split::<$T>() && size_of::<$T>() > 24;
        type State = ComponentId;

        #[inline(never)]
        fn init(setup: &mut Setup<'_>) -> ComponentId {
            setup.world.register::<$T>()
        }

        /// Narrow rows share their cache lines, and the CPU finds those by itself.
        #[inline(always)]
        fn prefetch(base: Self::Base, offset: usize) {
            if const { Self::COPIES_WIDE_ROWS && !$crate::storage::component::is_sparse::<$T>() } {
                $crate::storage::prefetch::prefetch_value(base.0.as_ptr().cast::<$T>().wrapping_add(offset));
            }
        }
    };
}

/// The members of a parameter whose lane is a `$Lane`, which is moved out of the item and lent as one.
macro_rules! own_lane {
    ($Lane:ty, $fits:expr, |$item:ident| $take:expr, |$lane:ident| $lend:expr) => {
        const FITS_LANES: bool = $fits;
        type Lane = $Lane;

        #[inline(always)]
        unsafe fn to_lane($item: Self::Item<'_>) -> $Lane {
            $take
        }

        #[inline(always)]
        unsafe fn lane_item<'a>($lane: &'a mut $Lane, _: &'a mut Self::Held, _: Call) -> Self::Item<'a> {
            $lend
        }
    };
}

macro_rules! optional_component {
    ($($Param:ty $(=> |$lane:ident| $lend:expr)?),*) => {$(
        impl<T: Component> Sealed for $Param {}

        // SAFETY: an archetype that has the column has it for every row, and `has_row` asks the set of a sparse type.
        unsafe impl<T: Component> Optional for $Param {
            $(
                #[inline(always)]
                unsafe fn optional_lane_item<'a>(
                    lane: &'a mut Option<Self::Lane>,
                    _: &'a mut Option<Self::Held>,
                    _: Call,
                ) -> Option<Self::Item<'a>> {
                    let $lane = lane.as_mut()?;
                    Some($lend)
                }

                #[inline(always)]
                fn has_row(context: &Self::Context, call: Call) -> bool {
                    Borrow::<Finder<T>>::borrow(context).has_row(call)
                }
            )?

            #[inline(always)]
            fn is_present(id: &ComponentId, site: &Site<'_>) -> bool {
                is_sparse::<T>() || site.table().has(*id)
            }
        }
    )*};
}
pub(super) use {component_state, optional_component, own_lane};
