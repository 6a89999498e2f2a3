//! Add 1 to a float, which starts as the entity's index, in many small archetypes.

/// How many marker types there are.
pub const MARKERS: usize = 26;

/// The markers of the `index`th entity, a bit each: one of its own per archetype while they last,
/// else a combination.
pub fn markers(index: usize, archetypes: usize) -> u32 {
    let archetype = index % archetypes;
    if archetypes <= MARKERS { 1 << archetype } else { archetype as u32 + 1 }
}

/// Runs the expression for each bit that is set in the mask, with the named constant as its number.
#[macro_export]
macro_rules! for_each_marker {
    ($bit:ident in $mask:expr => $action:expr) => {
        let mask: u32 = $mask;
        $crate::for_each_marker!(@each $bit, mask, $action;
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25);
    };
    (@each $bit:ident, $mask:ident, $action:expr; $($number:literal)*) => {$({
        const $bit: u32 = $number;
        if $mask >> $bit & 1 == 1 {
            $action;
        }
    })*};
}
