//! Tells the constructor that a macro made from a plain function, with an error that says so.
//!
//! If no impl of a trait applies, the compiler blames the whole argument, such as a tuple of ten
//! systems. So the impls for functions apply to every function, and then ask for one more bound, on a
//! type that is inferred through [`Is`] only after the impl is chosen. That bound carries the message.

use crate::param::steps::Param;
use crate::run::output::Output;
use crate::run::service::service;
use crate::run::system::{Blueprint, Body, Options, System};
use std::marker::PhantomData;

/// One of this crate's own systems, as `#[exclusive]` would make it. It is named for the function around `body`.
pub(super) const fn built_in<P: Param, Out: Output<()>, F: Body + for<'a> Fn(P::Item<'a>) -> Out>(
    body: F,
) -> System<Out> {
    let options = Options { names: &[], parallel: false, serial: false, per_chunk: false, parents_first: false };
    service(PhantomData::<P>, options, body)
}

/// A blueprint, as a public trait can return it.
#[derive(Clone, Copy)]
pub struct Constructed(pub(super) Blueprint);

/// Holds if `T` is `Self`, which the compiler works out late.
pub trait Is<T> {
    fn same(self) -> T;
}

impl<T> Is<T> for T {
    fn same(self) -> T {
        self
    }
}

/// What a function returns, if it is the constructor of a system.
#[diagnostic::on_unimplemented(
    message = "this function is not a system",
    label = "a plain function",
    note = "put `#[exclusive]` on it to be called once per tick"
)]
pub trait MakesSystem {
    fn blueprint(self) -> Constructed;
}

impl<Out: SystemOutput> MakesSystem for System<Out> {
    fn blueprint(self) -> Constructed {
        Constructed(self.blueprint)
    }
}

/// What a system in a schedule may return: `()` or a `Result`. The macro has judged which.
#[diagnostic::on_unimplemented(
    message = "a function that returns `{Self}` is not a system",
    label = "returns `{Self}`",
    note = "one that returns `bool` is a run condition: pass it to `run_if`, as in `my_system.run_if(condition)`"
)]
pub trait SystemOutput {}

#[diagnostic::do_not_recommend]
impl SystemOutput for () {}
#[diagnostic::do_not_recommend]
impl<T, E> SystemOutput for Result<T, E> {}

/// What a function returns, if it is the constructor of a run condition.
#[diagnostic::on_unimplemented(
    message = "this function is not a run condition",
    label = "not a run condition",
    note = "a run condition is a named function that has `#[exclusive]` and returns `bool`"
)]
pub trait MakesCondition {
    fn blueprint(self) -> Constructed;
}

#[diagnostic::do_not_recommend]
impl MakesCondition for System<bool> {
    fn blueprint(self) -> Constructed {
        Constructed(self.blueprint)
    }
}

/// A function with parameters, which no constructor is.
pub trait TakesArguments<Arguments> {}

macro_rules! impl_takes_arguments {
    () => {};
    ($($A:ident $at:tt)*) => {
        impl<F: FnOnce($($A),*) -> R, R, $($A),*> TakesArguments<fn($($A),*) -> R> for F {}
    };
}
for_each_tuple!(impl_takes_arguments);

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "this function is not a system",
    label = "a plain function",
    note = "put `#[system]` on it to be called for each entity, `#[for_each_pair(R)]` for each pair, or `#[exclusive]` once per tick"
)]
pub trait HasMacro {}

/// The marker of the impls for functions with parameters.
pub struct Plain<Signature, F>(Signature, F);
