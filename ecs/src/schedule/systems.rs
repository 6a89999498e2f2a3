//! Systems on their way into a schedule, with their order, sets and conditions.

use super::conditions::{Formula, RunCondition};
use super::constructor::{HasMacro, Is, MakesSystem, Plain, TakesArguments, built_in};
use super::transitions::StatePhase;
use crate::run::condition::{Backlog, Clause, Next, Test};
use crate::run::system::{Blueprint, System};
use crate::world::World;
use crate::world::gate::{Gate, GateClause};
use std::any::TypeId;
use std::fmt;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};

/// A name for a group of systems, to order others against. Derive it for a unit struct, or for an
/// enum without fields.
///
/// ```
/// # use ecs::prelude::*;
/// # #[exclusive] fn steer() {}
/// # #[exclusive] fn collide() {}
/// # #[exclusive] fn draw() {}
/// #[derive(SystemSet)]
/// struct Physics;
///
/// let builder = Schedule::builder().add(draw.after(Physics)).add((steer, collide).in_set(Physics));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system set",
    label = "not a system set",
    note = "add `#[derive(SystemSet)]` to `{Self}`"
)]
pub trait SystemSet: 'static {
    /// Tells the sets of one type apart.
    #[doc(hidden)]
    fn variant(&self) -> usize;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SetId(TypeId, usize);

impl SetId {
    fn of<S: SystemSet>(set: &S) -> Self {
        Self(TypeId::of::<S>(), set.variant())
    }
}

#[derive(Clone, Copy)]
pub struct Label(pub(super) Named);

#[derive(Clone, Copy)]
pub(super) enum Named {
    System { identity: TypeId, path: fn() -> &'static str },
    Set(SetId),
}

/// What `after` and `before` accept: a system or a [`SystemSet`].
#[diagnostic::on_unimplemented(
    message = "this is not a system or a system set",
    label = "nothing can be ordered against it",
    note = "name a function that has `#[system]`, `#[for_each_pair]` or `#[exclusive]`, or a value whose type derives `SystemSet`"
)]
pub trait SystemOrSet<Marker> {
    #[doc(hidden)]
    fn label(self) -> Label;
}

impl<F: FnOnce() -> R, R: Is<Made>, Made: MakesSystem> SystemOrSet<fn() -> Made> for F {
    fn label(self) -> Label {
        let Blueprint { identity, path, .. } = self().same().blueprint().0;
        Label(Named::System { identity, path })
    }
}

impl<S: SystemSet> SystemOrSet<()> for S {
    fn label(self) -> Label {
        Label(Named::Set(SetId::of(&self)))
    }
}

/// Impls that never hold, and are there for their error.
macro_rules! refuse_plain_functions {
    ($($Trait:ident::$method:ident -> $Output:ty;)*) => {$(
        #[doc(hidden)]
        impl<F: TakesArguments<A> + Is<G>, A, G: HasMacro> $Trait<Plain<A, G>> for F {
            fn $method(self) -> $Output {
                unreachable!("no function with parameters meets this bound")
            }
        }
    )*};
}
refuse_plain_functions! {
    IntoSystems::into_systems -> Systems;
    SystemOrSet::label -> Label;
}

/// A condition as it was attached to systems.
#[derive(Clone)]
pub(super) struct Guard {
    pub(super) clauses: Vec<Clause>,
    pub(super) backlog: Backlog,
}

impl Guard {
    fn new<M>(condition: impl RunCondition<M>, backlog: Backlog) -> Self {
        Self { clauses: condition.into_formula().clauses().0, backlog }
    }

    /// Adds itself to the conditions that a gate stands for.
    pub(super) fn add_to(&self, gate: &mut Gate) {
        let (start, end) = (gate.0.len(), gate.0.len() + self.clauses.len());
        gate.0.extend(self.clauses.iter().map(|clause| GateClause {
            test: if let Some(Test::Mode(test, _)) = &clause.test { Some(test.clone()) } else { None },
            next: clause.next.map(|next| match next {
                Next::Ask(at) => Some(start + at),
                Next::Verdict(holds) => holds.then_some(end),
            }),
        }));
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) blueprint: Blueprint,
    pub(super) after: Vec<Named>,
    pub(super) before: Vec<Named>,
    pub(super) sets: Vec<SetId>,
    /// Positions in [`Systems::conditions`].
    pub(super) conditions: Vec<usize>,
    /// The positions of the entries that `chain` has put before it.
    pub(super) chained: Vec<usize>,
    /// Set for an `on_enter` or `on_exit` system.
    pub(super) runs_once: bool,
    /// Set for the built-in systems of a state.
    pub(super) step: Option<StatePhase>,
}

/// Any number of systems with their order, sets and conditions. A library returns its systems as this.
///
/// ```
/// # use ecs::prelude::*;
/// # #[exclusive] fn steer() {}
/// # #[exclusive] fn collide() {}
/// pub fn physics() -> Systems {
///     (steer, collide.after(steer)).into_systems()
/// }
/// ```
#[derive(Clone, Default)]
#[must_use = "systems do nothing until they are added to a schedule"]
pub struct Systems {
    pub(super) entries: Vec<Entry>,
    pub(super) conditions: Vec<Guard>,
    /// The entries of each member of the tuple that this was made of.
    links: Vec<Range<usize>>,
}

// The closures of conditions are only called once these are a schedule.
impl UnwindSafe for Systems {}
impl RefUnwindSafe for Systems {}

impl Systems {
    pub(super) fn append(&mut self, mut other: Self) {
        let offset = self.conditions.len();
        other.entries.iter_mut().flat_map(|entry| &mut entry.conditions).for_each(|at| *at += offset);
        let first = self.entries.len();
        other.entries.iter_mut().flat_map(|entry| &mut entry.chained).for_each(|at| *at += first);
        self.links.extend(Some(first..first + other.entries.len()).filter(|link| !link.is_empty()));
        self.entries.append(&mut other.entries);
        self.conditions.append(&mut other.conditions);
    }

    fn one(blueprint: Blueprint) -> Self {
        let (after, before, sets, conditions, chained, runs_once, step) = Default::default();
        Self {
            entries: vec![Entry { blueprint, after, before, sets, conditions, chained, runs_once, step }],
            ..Self::default()
        }
    }

    fn chained(mut self) -> Self {
        for (earlier, later) in self.links.iter().zip(self.links.iter().skip(1)) {
            self.entries[later.clone()].iter_mut().for_each(|entry| entry.chained.extend(earlier.clone()));
        }
        self
    }

    pub(super) fn each(mut self, edit: &dyn Fn(&mut Entry)) -> Self {
        self.entries.iter_mut().for_each(edit);
        self
    }

    fn guarded(mut self, guard: Guard) -> Self {
        let at = self.conditions.len();
        self.conditions.push(guard);
        self.each(&|entry| entry.conditions.push(at))
    }
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|entry| entry.blueprint.name())).finish()
    }
}

/// A system, a tuple of up to 16 of them (tuples nest), or [`Systems`]. `Marker` is always inferred.
#[diagnostic::on_unimplemented(
    message = "this is not a system",
    label = "not a system",
    note = "put `#[system]`, `#[for_each_pair]` or `#[exclusive]` on the function, and pass it without calling it",
    note = "to name a stage, write `add_to(stage, systems)`"
)]
pub trait IntoSystems<Marker>: Sized {
    /// The same systems as one type.
    fn into_systems(self) -> Systems;

    /// Runs these after every instance of a system, or every member of a set. Commands are not
    /// applied in between.
    fn after<M>(self, other: impl SystemOrSet<M>) -> Systems {
        let Label(other) = other.label();
        self.into_systems().each(&|entry| entry.after.push(other))
    }

    /// Runs these before every instance of a system, or every member of a set.
    fn before<M>(self, other: impl SystemOrSet<M>) -> Systems {
        let Label(other) = other.label();
        self.into_systems().each(&|entry| entry.before.push(other))
    }

    /// Runs each member of this tuple after the one before it. It orders only these instances, and
    /// applies no commands: put [`apply_commands`] between two members for that.
    fn chain(self) -> Systems {
        self.into_systems().chained()
    }

    /// Makes these members of a set.
    fn in_set(self, set: impl SystemSet) -> Systems {
        let set = SetId::of(&set);
        self.into_systems().each(&|entry| entry.sets.push(set))
    }

    /// Skips these while the condition is false. Their changes and events wait for them, but for the events that are sent
    /// while an [`in_state`](crate::in_state) keeps them from running.
    ///
    /// The condition is evaluated once per pass, in the turn of the first of them.
    fn run_if<M>(self, condition: impl RunCondition<M>) -> Systems {
        self.into_systems().guarded(Guard::new(condition, Backlog::Keep))
    }

    /// Skips these while the condition is false, and discards the changes and events that they miss.
    fn active_if<M>(self, condition: impl RunCondition<M>) -> Systems {
        self.into_systems().guarded(Guard::new(condition, Backlog::Discard))
    }
}

/// The system that applies the commands of the systems before it. It may be added many times.
///
/// ```
/// # use ecs::prelude::*;
/// # #[exclusive] fn spawn_wave() {}
/// # #[exclusive] fn aim_at_wave() {}
/// let builder = Schedule::builder().add((spawn_wave, apply_commands, aim_at_wave).chain());
/// ```
#[doc(alias = "ApplyDeferred")]
pub const fn apply_commands() -> System {
    // Commands are applied before every system that takes the world.
    built_in::<&mut World, _, _>(|_| {})
}

impl IntoSystems<Self> for Systems {
    fn into_systems(self) -> Self {
        self
    }
}

impl<F: FnOnce() -> R, R: Is<Made>, Made: MakesSystem> IntoSystems<fn() -> Made> for F {
    fn into_systems(self) -> Systems {
        Systems::one(self().same().blueprint().0)
    }
}

macro_rules! impl_into_systems {
    // Each step of the recursion gives one element its marker.
    ([$($named:tt)*] [$M:ident $($markers:ident)*] $S:ident $at:tt $($rest:tt)*) => {
        impl_into_systems!([$($named)* $S $M $at] [$($markers)*] $($rest)*);
    };
    ([$($S:ident $M:ident $at:tt)*] [$($unused:ident)*]) => {
        impl<$($S: IntoSystems<$M>, $M),*> IntoSystems<($($M,)*)> for ($($S,)*) {
            fn into_systems(self) -> Systems {
                let mut all = Systems::default();
                $(all.append(self.$at.into_systems());)*
                all
            }
        }
    };
    ($($S:ident $at:tt)*) => {
        impl_into_systems!([] [M0 M1 M2 M3 M4 M5 M6 M7 M8 M9 M10 M11 M12 M13 M14 M15] $($S $at)*);
    };
}
for_each_tuple!(impl_into_systems);
