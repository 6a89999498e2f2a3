//! What a system touches, and what follows from that: aliasing, threading, fusion and overlap.
//!
//! Every parameter and filter type describes itself with a constant [`Term`]. The rules are `const`
//! functions of those, and run twice. While the user's crate compiles they tell types apart by
//! [`TypeKey`](crate::type_info::TypeKey), and stay silent when unsure. In `build`, [`Access`] gives each
//! `TypeId` an exact key, and the soundness of every loop rests on that run.

/// A `for` loop over a slice, which a `const fn` cannot have. `$at` is the position.
macro_rules! each {
    ($item:ident in $slice:expr => $body:block) => {
        each!(_at, $item in $slice => $body)
    };
    ($at:ident, $item:ident in $slice:expr => $body:block) => {{
        let (slice, mut next) = ($slice, 0);
        while next < slice.len() {
            let ($at, $item) = (next, &slice[next]);
            next += 1;
            $body
        }
    }};
}

pub(crate) mod access;
pub(crate) mod alias;
pub(crate) mod overlap;
pub(crate) mod problem;
pub(crate) mod signature;
pub(crate) mod term;
pub(crate) mod twice;
pub(crate) mod uses;
