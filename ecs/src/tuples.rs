//! Repeats a macro for tuples of every supported length. Longer lists nest.

/// Calls `$implement!(A 0 B 1 ...)` for 0 to 16 elements.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        #[allow(unused_variables, unused_mut, unused_unsafe, clippy::unused_unit, clippy::let_and_return)]
        #[allow(clippy::extra_unused_type_parameters)]
        const _: () = {
            $implement!();
        };
        for_each_tuple!($implement [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8 T9 9 T10 10 T11 11
            T12 12 T13 13 T14 14 T15 15);
    };
    ($implement:ident [$($done:tt)*]) => {};
    ($implement:ident [$($done:tt)*] $name:ident $at:tt $($rest:tt)*) => {
        $implement!($($done)* $name $at);
        for_each_tuple!($implement [$($done)* $name $at] $($rest)*);
    };
}
