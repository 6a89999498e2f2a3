//! Run conditions as values: the built-in ones, and how they combine.

use super::constructor::{Constructed, Is, MakesCondition, Plain, TakesArguments, built_in};
use crate::param::service::local::Local;
use crate::param::service::resource::Res;
use crate::param::state::Discovery;
use crate::run::condition::{Clause, Next, Test};
use crate::run::system::{Blueprint, System};
use crate::storage::resources::Resource;
use crate::world::World;
use crate::world::time::Time;
use std::sync::Arc;
use std::time::Duration;

/// What `run_if` and `active_if` accept: an `#[exclusive]` function that returns `bool`, a built-in
/// condition such as [`when`], or a combination of those.
#[diagnostic::on_unimplemented(
    message = "this is not a run condition",
    label = "not a run condition",
    note = "name a function that has `#[exclusive]` and returns `bool`, without calling it",
    note = "for a closure of one resource, write `ecs::when(|game: &Game| ..)`"
)]
pub trait RunCondition<Marker> {
    #[doc(hidden)]
    type Formula: Formula;

    #[doc(hidden)]
    fn into_formula(self) -> Self::Formula;

    /// Holds if both do. If this one is false, `other` is not asked, and discards its events.
    #[must_use = "pass it to `run_if` or `active_if`"]
    fn and<M>(self, other: impl RunCondition<M>) -> impl RunCondition<()> + Copy
    where
        Self: Sized,
    {
        Built(Joined { first: self.into_formula(), goes_on_if: true, second: other.into_formula() })
    }

    /// Holds if either does. If this one is true, `other` is not asked, and discards its events.
    #[must_use = "pass it to `run_if` or `active_if`"]
    fn or<M>(self, other: impl RunCondition<M>) -> impl RunCondition<()> + Copy
    where
        Self: Sized,
    {
        Built(Joined { first: self.into_formula(), goes_on_if: false, second: other.into_formula() })
    }
}

/// The condition that holds when `condition` does not.
///
/// ```
/// # use ecs::prelude::*;
/// # #[exclusive] fn is_paused() -> bool { true }
/// # #[exclusive] fn draw_menu() {}
/// # #[exclusive] fn simulate() {}
/// let builder = Schedule::builder().add((draw_menu.run_if(is_paused), simulate.run_if(not(is_paused))));
/// ```
#[must_use = "pass it to `run_if` or `active_if`"]
pub fn not<M>(condition: impl RunCondition<M>) -> impl RunCondition<()> + Copy {
    Built(Negation(condition.into_formula()))
}

/// The condition that a resource passes a test. If the world lacks the resource, the tick fails.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Resource)] struct Game { lives: u32 }
/// # #[exclusive] fn respawn() {}
/// let has_lives = resource_exists::<Game>.and(when(|game: &Game| game.lives > 0));
/// let builder = Schedule::builder().add(respawn.run_if(has_lives));
/// ```
#[must_use = "pass it to `run_if` or `active_if`"]
pub fn when<R: Resource>(test: impl Fn(&R) -> bool + Copy + Send + Sync + 'static) -> impl RunCondition<()> + Copy {
    on_resource(|| "when", test)
}

/// The condition that the world has the resource: `run_if(resource_exists::<Game>)`.
pub const fn resource_exists<R: Resource>() -> System<bool> {
    built_in::<Option<Res<R>>, _, _>(|resource| resource.is_some())
}

/// The condition that the resource was inserted or written since this was last asked: `run_if(resource_changed::<Map>)`.
/// It is false while the world lacks the resource.
pub const fn resource_changed<R: Resource>() -> System<bool> {
    built_in::<Option<Res<R>>, _, _>(|resource| resource.is_some_and(|resource| resource.is_changed()))
}

/// The condition that another `period` has passed, counting the ticks or fixed steps in which it is evaluated.
/// It holds once however many have passed, and always for a period of zero.
#[must_use = "pass it to `run_if` or `active_if`"]
#[doc(alias = "on_timer")]
pub fn every(period: Duration) -> impl RunCondition<()> + Copy {
    const TIMER: Discovery = Some(|target| {
        target.0.cloneable::<Duration>();
        #[cfg(feature = "serde")]
        target.0.add_codec(std::any::TypeId::of::<Duration>(), crate::types::codec::Codec::of::<Duration>());
    });
    let system = built_in::<(Res<Time>, Local<Duration>), _, _>(|_| true).at("", &[TIMER]);
    tested(system, || "every", move || Test::Every(period))
}

pub(super) fn on_resource<R: Resource>(
    name: fn() -> &'static str,
    test: impl Fn(&R) -> bool + Copy + Send + Sync + 'static,
) -> impl RunCondition<()> + Copy {
    tested(reads::<R>(), name, move || Test::Closure(Arc::new(move |world: &World| test(world.resource()))))
}

/// A body captures nothing, so `system` only declares the access of the test, and finds its resources.
pub(super) fn tested(
    system: System<bool>,
    name: fn() -> &'static str,
    test: impl Fn() -> Test + Copy + Send + Sync + 'static,
) -> impl RunCondition<()> + Copy {
    let mut blueprint = system.blueprint;
    blueprint.path = name;
    Built(Tested { blueprint, test })
}

/// A condition, in a form that is `Copy` however it was given.
pub trait Formula: Copy + Send + Sync + 'static {
    fn clauses(self) -> Clauses;
}

/// In the order that they are asked.
pub struct Clauses(pub(super) Vec<Clause>);

impl Clauses {
    fn redirect(mut self, to: impl Fn(Next) -> Next) -> Self {
        self.0.iter_mut().for_each(|clause| clause.next = clause.next.map(&to));
        self
    }
}

impl Formula for Constructed {
    fn clauses(self) -> Clauses {
        Clauses(vec![Clause::new(self.0, None)])
    }
}

#[derive(Clone, Copy)]
struct Negation<F>(F);

impl<F: Formula> Formula for Negation<F> {
    fn clauses(self) -> Clauses {
        self.0.clauses().redirect(|next| if let Next::Verdict(holds) = next { Next::Verdict(!holds) } else { next })
    }
}

#[derive(Clone, Copy)]
struct Joined<A, B> {
    first: A,
    goes_on_if: bool,
    second: B,
}

impl<A: Formula, B: Formula> Formula for Joined<A, B> {
    fn clauses(self) -> Clauses {
        let first = self.first.clauses();
        let start = first.0.len();
        let mut all =
            first.redirect(|next| if next == Next::Verdict(self.goes_on_if) { Next::Ask(start) } else { next });
        let shifted = |next| if let Next::Ask(at) = next { Next::Ask(start + at) } else { next };
        all.0.extend(self.second.clauses().redirect(shifted).0);
        all
    }
}

#[derive(Clone, Copy)]
struct Tested<F> {
    blueprint: Blueprint,
    test: F,
}

impl<F: Fn() -> Test + Copy + Send + Sync + 'static> Formula for Tested<F> {
    fn clauses(self) -> Clauses {
        Clauses(vec![Clause::new(self.blueprint, Some((self.test)()))])
    }
}

pub(super) const fn may_read<R: Resource>() -> System<bool> {
    built_in::<Option<Res<R>>, _, _>(|_| true)
}

const fn reads<R: Resource>() -> System<bool> {
    built_in::<Res<R>, _, _>(|_| true)
}

#[derive(Clone, Copy)]
pub struct Built<F>(F);

#[diagnostic::do_not_recommend]
impl<F: Formula> RunCondition<()> for Built<F> {
    type Formula = F;

    fn into_formula(self) -> F {
        self.0
    }
}

impl<F: FnOnce() -> R, R: Is<Made>, Made: MakesCondition> RunCondition<fn() -> Made> for F {
    type Formula = Constructed;

    fn into_formula(self) -> Constructed {
        self().same().blueprint()
    }
}

/// It never holds, and is there for its error.
#[doc(hidden)]
impl<F: TakesArguments<A> + Is<G>, A, G: MakesCondition> RunCondition<Plain<A, G>> for F {
    type Formula = Constructed;

    fn into_formula(self) -> Constructed {
        unreachable!("no function with parameters meets this bound")
    }
}
