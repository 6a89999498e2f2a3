//! What takes the place of a refused parameter, so that the rest of the function is still checked.

use crate::access::Term;
use crate::param::hoist::ByValue;
use crate::param::site::Site;
use crate::param::{Param, Sealed};
use crate::world::World;
use crate::world::readers::Reader;
use std::marker::PhantomData;

/// A parameter that promises a `T`. Its function has a compile error, so it is never asked for one.
pub struct StandIn<T>(PhantomData<T>);

impl<T> Sealed for StandIn<T> {}
impl<T: 'static> Param for StandIn<T> {
    const TERM: Term = Term::Local;
    type State = ();
    type Base = ByValue<()>;
    type Context = ();
    type Slot = ();
    type Item<'a> = T;

    fn init(_: &mut World, _: &mut Reader) {}

    unsafe fn open((): &(), _: &Site) -> Self::Base {
        ByValue(())
    }

    unsafe fn context((): &(), _: &Site) {}

    unsafe fn slot(_: Self::Base, (): &mut (), _: usize, _: usize) {}

    unsafe fn item((): &mut ()) -> T {
        unreachable!("a function with a refused parameter does not compile")
    }
}
