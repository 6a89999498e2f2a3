//! Asks what a type is, without an error if it is not.
//!
//! `Probe::<T>::NAME` finds the inherent constant if `T` meets its bounds, and else that of
//! [`Fallback`]. The two may differ in type. So a wrong type still type-checks, with a stand-in, and
//! its one error comes from a check that knows what the type is instead.

#![allow(missing_docs)]

use super::written::{Wants, Wrapper, Written};
use crate::near::{Near, Point};
use crate::param::pair::{OfPair, OfSource, OfTarget, PairParam, Sampled, TargetParam};
use crate::param::service::composite::{ItemOf, SystemParam};
use crate::param::service::local::Local;
use crate::param::service::stand_in::StandIn;
use crate::param::state::Discovery;
use crate::param::steps::Param;
use crate::query::filter::QueryFilter;
use crate::rules::problem::{problem, raise};
use crate::rules::signature::{Kind, RelationFacts};
use crate::rules::term::{Term, Trait};
use crate::run::output::Output;
use crate::run::pairs::facts;
use crate::run::service::service;
use crate::run::system::{Body, Options, System};
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::pairs::Relation;
use crate::storage::place::{Split, Whole};
use crate::storage::resources::Resource;
use crate::types::clones::{Cloner, Clones};
use crate::types::codec::Codec;
use crate::types::looks::{CoordsFn, DebugFn};
use crate::types::maker::Requirement;
use crate::world::World;
use crate::world::bundle::{Bundle, Parts};
use crate::world::events::Event;
use crate::world::relations::ChildOf;
use std::marker::PhantomData;
#[cfg(feature = "serde")]
use {crate::persist::Saveable, std::any::TypeId};

pub struct Probe<T: ?Sized>(PhantomData<T>);

/// For a `#[pair]` parameter `P` in a loop over `R`.
pub struct PayloadProbe<R, P>(PhantomData<(R, P)>);

type MaybeTerm = Option<&'static Term>;

pub trait Fallback<T> {
    const PARAMETER: Tag<StandIn<T>> = Tag::NEW;
    const PARAMETER_TERM: MaybeTerm = None;
    const SOURCE: Tag<OfSource<StandIn<T>>> = Tag::NEW;
    // A query with a wrong argument is an error wherever it appears, so these leave it out.
    const QUERY: Tag<StandIn<()>> = Tag::NEW;
    const SOURCE_QUERY: Tag<OfSource<StandIn<()>>> = Tag::NEW;
    const TARGET: Tag<OfSource<StandIn<T>>> = Tag::NEW;
    const TARGET_TERM: MaybeTerm = None;
    const PAYLOAD: Tag<OfSource<StandIn<T>>> = Tag::NEW;
    const PAYLOAD_TERM: MaybeTerm = None;
    const FILTER: Tag<()> = Tag::NEW;
    const FILTER_TERM: MaybeTerm = None;
    const RELATION: Tag<ChildOf> = Tag::NEW;
    const RELATION_FACTS: Option<RelationFacts> = None;
    const NEAR: Tag<Nowhere> = Tag::NEW;
    const NEAR_FACTS: Option<RelationFacts> = None;
    const NEIGHBOUR: Tag<OfSource<StandIn<T>>> = Tag::NEW;
    const NEIGHBOUR_TERM: MaybeTerm = None;
    const BUNDLE_TERM: Term = Term::NOTHING;
    const CLONER: Cloner<T> = None;
    const COPIER: Cloner<T> = None;
    const DEBUG: DebugFn<T> = None;
    const COORDS: CoordsFn<T> = None;

    fn parts(_: T) {}

    fn remove_from(_: &mut World, _: Entity) -> Option<T> {
        None
    }

    /// The result has no known type, which silences every error about its uses.
    fn argument<Unknown>((): ()) -> Unknown {
        unreachable!("a function with a refused parameter does not compile")
    }
}

impl<T> Fallback<T> for Probe<T> {}
impl<R, P> Fallback<P> for PayloadProbe<R, P> {}

/// The fallback for the questions that may be asked of an unsized type.
pub trait No {
    const IS_COPY: bool = false;
    const IS_BOOL: bool = false;
    const IS_COMPONENT: bool = false;
    const IS_RESOURCE: bool = false;
    const IS_RELATION: bool = false;
    const IS_EVENT: bool = false;
    const OWN_CLONE: Discovery = None;
    const LOCAL_CLONE: Discovery = None;
    const LOCAL_CODEC: Discovery = None;
    const OWN_EVENT_CODEC: Discovery = None;
    const EVENT_CODEC: Option<Codec> = None;
    const IS_PARAMETER: bool = false;
    const WANTS: Wants = Wants::Nothing;
}

impl<T: ?Sized> No for Probe<T> {}

impl<P: SystemParam> Probe<P> {
    pub const IS_PARAMETER: bool = true;
    pub const PARAMETER: Tag<P::Param> = Tag::NEW;
    pub const PARAMETER_TERM: MaybeTerm = Some(&P::Param::TERM);
    pub const SOURCE: Tag<OfSource<P::Param>> = Tag::NEW;
    pub const QUERY: Tag<P::Param> = Tag::NEW;
    pub const SOURCE_QUERY: Tag<OfSource<P::Param>> = Tag::NEW;

    #[inline(always)]
    pub fn argument(argument: ItemOf<'_, P::Param>) -> ItemOf<'_, P::Param> {
        argument
    }
}

impl<P: TargetParam> Probe<P> {
    pub const TARGET: Tag<OfTarget<P>> = Tag::NEW;
    pub const TARGET_TERM: MaybeTerm = Some(&<OfTarget<P> as PairParam<()>>::TERM);
}

impl<P: TargetParam + Sampled> Probe<P> {
    pub const NEIGHBOUR: Tag<OfTarget<P>> = Tag::NEW;
    pub const NEIGHBOUR_TERM: MaybeTerm = Self::TARGET_TERM;
}

impl<P: Point> Probe<Near<P>> {
    pub const NEAR: Tag<P> = Tag::NEW;
    pub const NEAR_FACTS: Option<RelationFacts> = Some(RelationFacts::NEAR);
}

/// Takes the place of a refused point.
#[derive(Clone, Copy)]
pub struct Nowhere;

#[diagnostic::do_not_recommend]
impl Component for Nowhere {
    type Storage = Whole;
}

#[diagnostic::do_not_recommend]
impl Point for Nowhere {
    type Coords = [f32; 2];

    fn coords(&self) -> [f32; 2] {
        [f32::NAN; 2]
    }
}

impl<R: 'static, P> PayloadProbe<R, P>
where
    OfPair<P>: PairParam<R>,
{
    pub const PAYLOAD: Tag<OfPair<P>> = Tag::NEW;
    pub const PAYLOAD_TERM: MaybeTerm = Some(&<OfPair<P> as PairParam<R>>::TERM);
}

impl<F: QueryFilter> Probe<F> {
    pub const FILTER: Tag<F> = Tag::NEW;
    pub const FILTER_TERM: MaybeTerm = Some(&F::TERM);
}

impl<R: Relation> Probe<R> {
    pub const IS_RELATION: bool = true;
    pub const RELATION: Tag<R> = Tag::NEW;
    pub const RELATION_FACTS: Option<RelationFacts> = Some(facts::<R>());
}

impl<B: Bundle> Probe<B> {
    pub const BUNDLE_TERM: Term = B::TERM;

    #[inline(always)]
    pub fn parts(bundle: B) -> impl Parts {
        bundle.into_parts()
    }

    #[inline(always)]
    pub fn remove_from(world: &mut World, entity: Entity) -> Option<B> {
        B::remove_from(world, entity)
    }
}

impl<T: Copy> Probe<T> {
    pub const IS_COPY: bool = true;
}

impl<T: Copy + 'static> Probe<T> {
    pub const COPIER: Cloner<T> = Clones::COPY;
}

impl<T: Clone + 'static> Probe<T> {
    pub const CLONER: Cloner<T> = Clones::CLONE;
    pub const OWN_CLONE: Discovery = Some(|target| _ = target.0.cloneable::<T>());
}

impl<T: std::fmt::Debug> Probe<T> {
    pub const DEBUG: DebugFn<T> = Some(T::fmt);
}

impl<P: Point> Probe<P> {
    pub const COORDS: CoordsFn<P> = Some(|point| crate::near::place_of(point.coords()));
}

impl<T: Clone + 'static> Probe<Local<'_, T>> {
    pub const LOCAL_CLONE: Discovery = Probe::<T>::OWN_CLONE;
}

#[cfg(feature = "serde")]
impl<T: Saveable> Probe<Local<'_, T>> {
    pub const LOCAL_CODEC: Discovery = Some(|target| target.0.add_codec(TypeId::of::<T>(), Codec::of::<T>()));
}

#[cfg(feature = "serde")]
impl<E: Event + Saveable> Probe<E> {
    pub const EVENT_CODEC: Option<Codec> = Some(Codec::of::<Vec<E>>());
    pub const OWN_EVENT_CODEC: Discovery =
        Some(|target| target.0.add_codec(TypeId::of::<Vec<E>>(), Codec::of::<Vec<E>>()));
}

impl Probe<bool> {
    pub const IS_BOOL: bool = true;
}

impl<T: Component> Probe<T> {
    pub const IS_COMPONENT: bool = true;
}

impl<T: Resource> Probe<T> {
    pub const IS_RESOURCE: bool = true;
}

impl<T: Event> Probe<T> {
    pub const IS_EVENT: bool = true;
}

impl<T: Wrapper> Probe<T> {
    pub const WANTS: Wants = T::WANTS;
}

/// For a parameter that the macro has already refused.
impl<T> Probe<T> {
    pub const NO_PARAMETER: Tag<StandIn<T>> = Tag::NEW;
    pub const NO_SOURCE: Tag<OfSource<StandIn<T>>> = Tag::NEW;
    pub const NO_TERM: MaybeTerm = None;
}

/// The storage of a type that asks to be split, given whether it is `Copy`.
pub struct SplitIf<const IS_COPY: bool>;

pub trait Choice {
    type Storage;
}

impl Choice for SplitIf<true> {
    type Storage = Split;
}

impl Choice for SplitIf<false> {
    type Storage = Whole;
}

/// Checks the option `split`.
#[track_caller]
pub const fn split(component: &'static str, is_copy: bool) {
    if !is_copy {
        raise(Some(problem!(
            "`{0}` cannot be `split`, because it is not `Copy`",
            "put `#[derive(Clone, Copy)]` on `{0}`, or remove `split`",
            component
        )));
    }
}

/// A field of a struct that derives `SystemParam`, given whether it is a parameter.
pub struct FieldIf<const IS_PARAMETER: bool, T>(PhantomData<T>);

pub trait FieldChoice {
    type Param;
}

impl<T: SystemParam> FieldChoice for FieldIf<true, T> {
    type Param = T::Param;
}

impl<T> FieldChoice for FieldIf<false, T> {
    type Param = StandIn<T>;
}

/// Checks such a field.
#[track_caller]
pub const fn field(name: &'static str, term: MaybeTerm, written: Written) {
    raise(match term {
        None => written.as_parameter(name, Kind::Service { is_condition: false }),
        Some(term) if term.has(Trait::OfEntity) => Some(problem!(
            "`{0}` belongs to one entity, but a `SystemParam` holds only services",
            "take it as a parameter of the system, or hold a `Query`",
            name
        )),
        Some(term) if term.has(Trait::MutableWorld) => Some(problem!(
            "`{0}` is `&mut World`, which a `SystemParam` cannot hold",
            "take it as a parameter of the system, or hold `Commands`",
            name
        )),
        Some(_) => None,
    });
}

/// A type, as a value that inference can follow.
pub struct Tag<T>(PhantomData<T>);

impl<T> Tag<T> {
    const NEW: Self = Self(PhantomData);
}

/// A tag, or nested tuples of them.
pub trait Tags {
    type Types;
}

impl<T> Tags for Tag<T> {
    type Types = T;
}

macro_rules! impl_tags {
    ($($T:ident $at:tt)*) => {
        impl<$($T: Tags),*> Tags for ($($T,)*) {
            type Types = ($($T::Types,)*);
        }
    };
}
for_each_tuple!(impl_tags);

/// The type arguments of a system's constructor.
#[inline(always)]
pub const fn types<T: Tags>(_: &T) -> PhantomData<T::Types> {
    PhantomData
}

/// A type that `#[require(..)]` can build without being told how.
#[diagnostic::on_unimplemented(
    message = "the required `{Self}` cannot be built, because it has no default",
    label = "not `Default`",
    note = "put `#[derive(Default)]` on `{Self}`, or give a value: `#[require({Self} = ..)]`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

/// Plain bounds, where the compiler's own advice is the better one, as for a type parameter that
/// lacks one. The error is then in the generic function itself.
pub struct Bounds;

pub trait NearOfPoint {}
impl<P: Point> NearOfPoint for Near<P> {}

impl Bounds {
    pub const fn parameter<P: SystemParam>(self) {}
    pub const fn target<P: TargetParam>(self) {}
    pub const fn neighbour<P: TargetParam + Sampled>(self) {}
    pub const fn near<N: NearOfPoint>(self) {}
    pub const fn bundle<B: Bundle>(self) {}
    pub const fn filter<F: QueryFilter>(self) {}

    pub fn requirement<T: Component>(self, build: fn() -> T) -> Requirement {
        Requirement::new(build)
    }

    pub fn default_requirement<T: Component + HasDefault>(self) -> Requirement {
        Requirement::new(T::default)
    }

    pub const fn relation<R: Relation>(self) {}

    pub const fn service<P, Out, M, F>(self, types: PhantomData<P>, options: Options, body: F) -> System<Out>
    where
        P: Param,
        Out: Output<M>,
        F: Body + for<'a> Fn(P::Item<'a>) -> Out,
    {
        service(types, options, body)
    }
}

/// Generated code reaches the type through this, so that no error has to name a hidden module.
pub const BOUNDS: Bounds = Bounds;
