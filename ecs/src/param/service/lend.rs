//! Macros that write the [`Param`](crate::param::steps::Param) of a service: how a loop lends it to a call.

/// Implements `Param`, given the members and how to make the state and the base.
///
/// It begins with the `unsafe` that the impl needs: each use says why the duties of `Param` hold.
///
/// `$world` is the world, shared for as long as the span lasts. That holds because a system with `&mut World`
/// has no parameter that names it, and runs alone.
macro_rules! lend {
    (
        unsafe impl [$($generics:tt)*] $Param:ty => $Item:ty, $term:expr;
        init |$setup:pat_param| -> $State:ty $init:block
        open |$state:pat_param, $site:pat_param $(, $world:ident)?| -> $Base:ty $open:block
        $($members:item)*
    ) => {
        impl<$($generics)*> Sealed for $Param {}
        // SAFETY: each use of the macro says why.
        unsafe impl<$($generics)*> Param for $Param {
            const TERM: Term = $term;
            type State = $State;
            type Base = $Base;
            type Item<'a> = $Item;
            same_for_all_lanes!();

            fn init($setup: &mut Setup<'_>) -> $State $init

            #[inline(always)]
            unsafe fn open($state: &$State, site: &Site<'_>) -> $Base {
                // SAFETY: no system with this parameter has `&mut World`, and a base does not outlive its site.
                $(let $world = unsafe { for_this_run(site.thread.world.get()) };)?
                let $site = site;
                $open
            }

            $($members)*
        }
    };
}

/// The members of a parameter that is made from its base alone.
macro_rules! from_base {
    (|$base:pat_param| $item:expr) => {
        no_context!();
        holds_base!();

        #[inline(always)]
        unsafe fn item(&mut $base: &mut Self::Held, _: Call) -> Self::Item<'_> {
            $item
        }
    };
}

/// The members of a parameter that wraps a `&mut` to one value, which belongs to its segment or worker alone.
macro_rules! one_written_value {
    ($Wrapper:ident<$T:ident>) => {
        type Held = WriteHold<$T>;
        stores_back!();
        no_context!();

        #[inline(always)]
        unsafe fn hold(base: Self::Base, (): &mut (), _: Call) -> Self::Held {
            // SAFETY: no other thread has this segment or this worker.
            unsafe { WriteHold::new(Place::new(base.0, 0)) }
        }

        #[inline(always)]
        unsafe fn item(held: &mut Self::Held, call: Call) -> Self::Item<'_> {
            $Wrapper { value: held.get(call.copies()) }
        }
    };
}

pub(super) use {from_base, lend, one_written_value};
