//! The parameters of a pair system, each of the source, the target or the payload.

use super::steps::Param;
use crate::query::data::{Has, QueryData, ReadOnlyQueryData};
use crate::rules::term::Term;
use crate::storage::change::Mut;
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::pairs::Relation;
use crate::storage::place::Storage;
use crate::type_info::TypeInfo;
use std::marker::PhantomData;

/// A parameter of a system over pairs of `R`, or a tuple of them.
///
/// It splits into what is set up once per source and what is fetched from each target.
#[allow(missing_docs)]
pub trait PairParam<R: 'static>: Sealed + 'static {
    const TERM: Term;
    const READS_PAYLOAD: bool = false;
    const WRITES_PAYLOAD: bool = false;
    type Source: Param;
    type Target: QueryData + 'static;
    type Item<'a>;

    fn item<'a>(
        source: <Self::Source as Param>::Item<'a>,
        target: &'a mut <Self::Target as QueryData>::Item<'_>,
        payload: &mut Payload<'a, R>,
    ) -> Self::Item<'a>;
}

/// A pair's payload, lent in the way that the parameters ask for, if they do.
pub struct Payload<'a, R> {
    pub(crate) read: Option<&'a R>,
    pub(crate) written: Option<&'a mut R>,
}

impl<R> Payload<'_, R> {
    #[inline(always)]
    pub(crate) fn none() -> Self {
        Self { read: None, written: None }
    }
}

pub trait Sealed {}

/// An unmarked parameter: of the source, or a service.
pub struct OfSource<P>(PhantomData<P>);
/// A `#[target]` parameter.
pub struct OfTarget<P>(PhantomData<P>);
/// A `#[pair]` parameter.
pub struct OfPair<P>(PhantomData<P>);

impl<P> Sealed for OfSource<P> {}
impl<P> Sealed for OfTarget<P> {}
impl<P> Sealed for OfPair<P> {}

impl<R: 'static, P: Param> PairParam<R> for OfSource<P> {
    const TERM: Term = P::TERM;
    type Source = P;
    type Target = ();
    type Item<'a> = P::Item<'a>;

    #[inline(always)]
    fn item<'a>(source: P::Item<'a>, (): &'a mut (), _: &mut Payload<'a, R>) -> P::Item<'a> {
        source
    }
}

/// A type that can be marked `#[target]`: query data, turned into the type that was written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be taken from a pair's target",
    note = "`#[target]` takes `&T`, `&mut T` or `Mut<T>` of a component, `Option` of those, `Has<T>` or `Entity`"
)]
pub trait TargetParam: QueryData + 'static {
    /// What the function receives.
    type Argument<'a>;
    /// Converts.
    fn argument<'a>(item: &'a mut Self::Item<'_>) -> Self::Argument<'a>;
}

macro_rules! target_param {
    ($([$($generics:tt)*] $Param:ty => $Argument:ty, |$item:ident| $convert:expr;)*) => {$(
        impl<$($generics)*> TargetParam for $Param {
            type Argument<'a> = $Argument;

            #[inline(always)]
            fn argument<'a>($item: &'a mut Self::Item<'_>) -> Self::Argument<'a> {
                $convert
            }
        }
    )*};
}
target_param! {
    [T: Component] &'static T => &'a T, |item| &**item;
    [T: Component] &'static mut T => &'a mut T, |item| &mut **item;
    [T: Component] Mut<'static, T> => Mut<'a, T>, |item| T::Storage::reborrow(item);
    [T: Component] Has<T> => Has<T>, |item| Has::new(*item);
    [P: TargetParam] Option<P> => Option<P::Argument<'a>>, |item| item.as_mut().map(P::argument);
    [] Entity => Entity, |item| *item;
}

impl<R: 'static, P: TargetParam> PairParam<R> for OfTarget<P> {
    const TERM: Term = Term::Target(&P::TERM);
    type Source = ();
    type Target = P;
    type Item<'a> = P::Argument<'a>;

    #[inline(always)]
    fn item<'a>((): (), target: &'a mut P::Item<'_>, _: &mut Payload<'a, R>) -> P::Argument<'a> {
        P::argument(target)
    }
}

macro_rules! payload_param {
    ($term:ident, $ASKS:ident, $field:ident.$take:ident $(, $mutable:tt)?) => {
        impl<R: Relation> PairParam<R> for OfPair<&'static $($mutable)? R> {
            const TERM: Term = Term::$term(TypeInfo::relation::<R>());
            const $ASKS: bool = true;
            type Source = ();
            type Target = ();
            type Item<'a> = &'a $($mutable)? R;

            #[inline(always)]
            fn item<'a>(
                (): <() as Param>::Item<'a>,
                (): &'a mut <() as QueryData>::Item<'_>,
                payload: &mut Payload<'a, R>,
            ) -> Self::Item<'a> {
                payload.$field.$take().expect("it is lent as it was asked for")
            }
        }
    };
}
payload_param!(ReadPairs, READS_PAYLOAD, read.clone);
payload_param!(WritePairs, WRITES_PAYLOAD, written.take, mut);

macro_rules! impl_pair_param {
    ($($P:ident $at:tt)*) => {
        impl<$($P),*> Sealed for ($($P,)*) {}
        impl<R: 'static, $($P: PairParam<R>),*> PairParam<R> for ($($P,)*) {
            const TERM: Term = Term::List(&[$($P::TERM),*]);
            const READS_PAYLOAD: bool = false $(|| $P::READS_PAYLOAD)*;
            const WRITES_PAYLOAD: bool = false $(|| $P::WRITES_PAYLOAD)*;
            type Source = ($($P::Source,)*);
            type Target = ($($P::Target,)*);
            type Item<'a> = ($($P::Item<'a>,)*);

            #[inline(always)]
            fn item<'a>(
                source: <Self::Source as Param>::Item<'a>,
                target: &'a mut <Self::Target as QueryData>::Item<'_>,
                payload: &mut Payload<'a, R>,
            ) -> Self::Item<'a> {
                ($($P::item(source.$at, &mut target.$at, payload),)*)
            }
        }
    };
}
for_each_tuple!(impl_pair_param);

/// What a `Near` loop takes from a target, as a copy from the run's start.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be taken from a neighbour",
    note = "in a `Near` loop, `#[target]` takes `&T` of a `Copy` component, an `Option` of that, `Has<T>` or `Entity`"
)]
#[allow(missing_docs)]
pub trait Sampled: ReadOnlyQueryData {
    type Value: Copy + Send + Sync + 'static;
    fn sample(item: Self::Item<'_>) -> Self::Value;
    fn lend(value: &Self::Value) -> Self::Item<'_>;
}

macro_rules! sampled {
    ($([$($generics:tt)*] $Data:ty => $Value:ty, |$item:ident| $sample:expr, |$value:ident| $lend:expr;)*) => {$(
        impl<$($generics)*> Sampled for $Data {
            type Value = $Value;

            #[inline(always)]
            fn sample($item: Self::Item<'_>) -> $Value {
                $sample
            }

            #[inline(always)]
            fn lend($value: &$Value) -> Self::Item<'_> {
                $lend
            }
        }
    )*};
}
sampled! {
    [T: Component + Copy] &'static T => T, |item| *item, |value| T::Storage::guard(value);
    [T: Component] Has<T> => bool, |item| item, |value| *value;
    [D: Sampled] Option<D> => Option<D::Value>, |item| item.map(D::sample), |value| value.as_ref().map(D::lend);
    [] Entity => Entity, |item| item, |value| *value;
}

macro_rules! impl_sampled {
    ($($D:ident $at:tt)*) => {
        sampled! {
            [$($D: Sampled),*] ($($D,)*) => ($($D::Value,)*),
            |item| ($($D::sample(item.$at),)*), |value| ($($D::lend(&value.$at),)*);
        }
    };
}
for_each_tuple!(impl_sampled);
