//! What the macros put in place of a parameter that they refuse.

use super::lend::{from_base, lend};
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::rules::term::Term;
use std::marker::PhantomData;

/// Takes the place of a refused parameter, so that the rest of the function is still checked. It promises a
/// `T`, but its function has a compile error and never asks for one.
pub struct StandIn<T>(PhantomData<T>);

lend! {
    // SAFETY: it touches nothing, and never makes an item.
    unsafe impl [T: 'static] StandIn<T> => T, Term::Local;
    init |_| -> () {}
    open |_, _| -> () {}
    from_base!(|()| unreachable!("a function with a refused parameter does not compile"));
}
