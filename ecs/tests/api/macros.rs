//! What the macros accept. What they refuse is in the `ui-tests` crate.

#![deny(warnings, missing_docs, clippy::pedantic)]

use crate::support::{A, B, Seen, Tag, assert_mentions, take_seen, values};
use ecs::prelude::*;
use std::error::Error;
use std::marker::PhantomData;

fn world_with(value: u32) -> World {
    let mut world = World::new();
    world.insert_resource(Seen::<u32>(Vec::new()));
    world.spawn((A(value), B(10)));
    world
}

#[derive(Resource)]
struct Step<T>(u32, PhantomData<T>);

impl<T: Component> Step<T> {
    const FACTOR: u32 = 2;

    #[system(With<T>)]
    fn add(&self, a: &mut A) {
        a.0 += self.0 * Self::FACTOR;
    }

    #[system]
    #[expect(unused_variables)]
    fn count<U: Component, const EACH: u32>(&mut self, item: &U, time: Option<Res<Time>>) {
        self.0 += EACH;
    }

    #[exclusive]
    fn reset(&mut self) -> Result<(), String> {
        self.0 = 1;
        Ok(())
    }

    #[exclusive]
    #[must_use]
    #[allow(clippy::needless_arbitrary_self_type)]
    fn is_large(self: &Self) -> bool {
        self.0 > 5
    }

    #[system(With<T>)]
    fn scale(a: &mut A) {
        a.0 *= Self::FACTOR;
    }
}

#[test]
fn methods_take_their_receiver_from_the_resources() {
    let mut world = world_with(0);
    world.insert_resource(Step::<B>(9, PhantomData));
    world.run(Step::<B>::reset).unwrap();
    let systems = || (Step::<B>::count::<A, 3>, Step::<B>::add, Step::<B>::scale.run_if(Step::<B>::is_large));
    world.run(systems()).unwrap();
    assert_eq!(values(&world), [8]);
    world.run(systems()).unwrap();
    assert_eq!(values(&world), [44]);
}

trait Amount {
    fn amount(&self) -> u32;
}

impl Amount for B {
    fn amount(&self) -> u32 {
        self.0
    }
}

#[test]
fn type_parameters_need_only_the_bounds_of_a_plain_function() {
    #[system]
    fn absorb<T, Extra: Default + Into<u32>, Unbounded>(a: &mut A, other: &T)
    where
        T: Component + Amount,
    {
        a.0 += other.amount() + Extra::default().into() + u32::try_from(size_of::<Unbounded>()).unwrap();
    }

    let mut world = world_with(1);
    world.run(absorb::<B, u8, u16>).unwrap();
    assert_eq!(values(&world), [13]);
}

#[test]
fn named_lifetimes_stand_for_the_call() {
    #[system]
    fn larger<'a, 'b: 'a, T: Component + Amount + 'b>(a: &'a mut A, b: &'b T, mut name: Local<'a, &'static str>) {
        fn first<'a>(x: &'a [u32], _: &str) -> &'a u32 {
            &x[0]
        }
        let borrowed: &'b T = b;
        *name = "larger";
        a.0 = 'a: {
            if borrowed.amount() > a.0 {
                break 'a *first(&[borrowed.amount()], *name);
            }
            0
        };
    }

    let mut world = world_with(1);
    world.run(larger::<B>).unwrap();
    assert_eq!(values(&world), [10]);
}

#[test]
fn patterns_and_attributes_on_parameters_carry_over() {
    /// A doc comment.
    #[system]
    fn sum(A(total): &mut A, &B(part): &B, _: Entity, #[allow(unused_variables)] tag: Has<Tag>) {
        #![allow(non_snake_case)]
        let Doubled = part * 2;
        *total += Doubled;
    }

    let mut world = world_with(1);
    world.run(sum).unwrap();
    assert_eq!(values(&world), [21]);
}

#[test]
fn cfg_decides_which_parameters_exist() {
    #[for_each_pair(ChildOf)]
    fn inherit(
        a: &mut A,
        #[cfg(not(test))] twice: &mut A,
        #[cfg(test)]
        #[cfg_attr(test, target)]
        #[cfg_attr(not(test), pair)]
        parent: &A,
        #[cfg(not(test))] unknown: NoSuchType,
    ) {
        a.0 += parent.0;
    }

    let mut world = World::new();
    let (child, parent) = (world.spawn(A(1)), world.spawn(A(5)));
    world.relate(child, parent, ChildOf).unwrap();
    world.run(inherit).unwrap();
    assert_eq!(values(&world), [6, 5]);
}

#[derive(Component)]
struct Nth<const N: u32>(u32);

macro_rules! many_parameters {
    ($attribute:meta, $name:ident, $total:ty, $($parameter:ident $n:literal)*) => {
        #[$attribute]
        fn $name($($parameter: &Nth<$n>,)* total: $total, mut seen: ResMut<Seen<u32>>) {
            total.0 = 0 $(+ $parameter.0 * $n)*;
            seen.0.push(total.0);
        }
    };
}

#[test]
fn there_is_no_cap_on_parameters() {
    macro_rules! with {
        ($($parameter:ident $n:literal)*) => {{
            many_parameters!(system, rows, &mut A, $($parameter $n)*);
            many_parameters!(for_each_pair(ChildOf), pairs, &mut A, $($parameter $n)*);
            let mut world = world_with(0);
            let (entity, parent) = (world.spawn(A(0)), world.spawn(Tag));
            $(world.insert(entity, Nth::<$n>($n)).unwrap();)*
            world.relate(entity, parent, ChildOf).unwrap();
            world.run((rows, pairs)).unwrap();
            take_seen::<u32>(&mut world)
        }};
    }
    let seen = with!(
        p1 1 p2 2 p3 3 p4 4 p5 5 p6 6 p7 7 p8 8 p9 9 p10 10 p11 11 p12 12 p13 13 p14 14 p15 15 p16 16 p17 17
        p18 18 p19 19 p20 20 p21 21 p22 22 p23 23 p24 24 p25 25 p26 26 p27 27 p28 28 p29 29 p30 30 p31 31 p32 32
    );
    assert_eq!(seen, [(1..=32).map(|n| n * n).sum::<u32>(); 2]);
}

#[test]
fn types_are_known_by_trait_and_not_by_name() {
    type Removed<T> = Without<T>;
    type Query<'a, T> = &'a mut T;
    type Option<'a> = (Res<'a, Time>, ResMut<'a, Seen<u32>>);
    type Verdict = bool;
    mod user {
        pub(super) type Removed<T> = super::Without<T>;
    }

    #[system(user::Removed<Tag>, (Removed<Nth<0>>,))]
    fn bump(a: Query<A>, (_, mut seen): Option) {
        a.0 += 1;
        seen.0.push(a.0);
    }
    #[exclusive]
    fn always() -> Verdict {
        true
    }

    let mut world = world_with(1);
    world.insert_resource(Time::from_dt(0.5));
    world.run(bump.run_if(always)).unwrap();
    assert_eq!(take_seen::<u32>(&mut world), [2]);
}

#[test]
fn namesakes_from_one_macro_call_are_different_components() {
    trait Slot {
        type Stored: Component + Default;
    }
    macro_rules! slots {
        ($($ty:ty),*) => {$(
            const _: () = {
                #[derive(Component, Default)]
                struct Stored;
                impl Slot for $ty {
                    type Stored = Stored;
                }
            };
        )*};
    }
    slots!(u8, u16);

    #[system]
    fn both(a: &mut A, _: &mut <u8 as Slot>::Stored, _: &mut <u16 as Slot>::Stored) {
        a.0 += 1;
    }

    let mut world = World::new();
    world.spawn((A(0), <u8 as Slot>::Stored::default(), <u16 as Slot>::Stored::default()));
    world.run(both).unwrap();
    assert_eq!(values(&world), [1]);
}

/// No prelude, no `ecs` in scope, and names that generated code might want.
#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
pub mod hostile {
    /// As an engine would re-export the crate.
    pub mod engine {
        pub use ::ecs as world;
    }
    mod ecs {}
    mod core {}
    struct bool;
    struct usize;
    struct Option;
    struct Some;
    struct None;
    struct Probe;
    struct Options;
    struct System;
    struct Term;
    const argument0: () = ();
    const value: () = ();

    #[derive(engine::world::Component)]
    #[component(crate = engine::world)]
    pub(super) struct Heat(pub(super) u32);

    #[derive(engine::world::Resource)]
    #[resource(crate = engine::world)]
    pub(super) struct Stove(pub(super) u32);

    #[derive(engine::world::Event)]
    #[event(crate = engine::world)]
    pub(super) struct Boiled;

    #[derive(engine::world::Relation)]
    #[relation(crate = engine::world, acyclic, on_target_despawn = keep)]
    pub(super) struct Above;

    #[derive(engine::world::Bundle)]
    #[bundle(crate = engine::world)]
    pub(super) struct Pot(pub(super) Heat);

    #[derive(engine::world::SystemSet)]
    #[system_set(crate = engine::world)]
    pub(super) enum Phase {
        Cook,
    }

    impl Stove {
        #[engine::world::system(crate = engine::world, parallel)]
        pub(super) fn warm(&self, #[cfg(test)] heat: &mut Heat) {
            heat.0 += self.0;
        }
    }

    #[engine::world::for_each_pair(Above, crate = engine::world, parents_first)]
    pub(super) fn rise(heat: &mut Heat, #[target] below: &Heat) {
        // An item of the body does not hide a type of the signature.
        struct Heat;
        heat.0 += below.0;
    }

    /// A public system draws no lint either.
    #[engine::world::exclusive(crate = engine::world)]
    pub fn r#move(mut commands: engine::world::Commands) {
        commands.spawn(Heat(0));
    }
}

#[test]
fn the_crate_may_be_reached_by_any_path_from_any_module() {
    use hostile::{Above, Heat, Phase, Pot, Stove, r#move, rise};

    let mut world = World::new();
    world.insert_resource(Stove(3));
    let (top, bottom) = (world.spawn(Pot(Heat(1))), world.spawn(Heat(10)));
    world.relate(top, bottom, Above).unwrap();
    world.run((Stove::warm, rise, r#move).in_set(Phase::Cook)).unwrap();
    assert_eq!((world.get::<Heat>(top).unwrap().0, world.len()), (17, 3));
}

#[test]
fn derives_work_on_generic_and_empty_types() {
    #[derive(Component)]
    struct Wrapped<T>(T);
    #[derive(Bundle)]
    struct Nothing;
    #[derive(Bundle)]
    struct Kit<T, Rest>(Wrapped<T>, Rest, Nothing);
    #[derive(SystemSet)]
    struct Of<T>(PhantomData<T>);

    #[system]
    fn unwrap(a: &mut A, wrapped: &Wrapped<u32>) {
        a.0 += wrapped.0;
    }

    let mut world = World::new();
    world.spawn(Kit(Wrapped(2_u32), (A(3), Tag), Nothing));
    world.run((Step::<Tag>::scale.after(Of::<A>(PhantomData)), unwrap.in_set(Of::<A>(PhantomData)))).unwrap();
    assert_eq!(values(&world), [10]);
}

#[test]
fn a_macro_may_supply_any_part_of_a_system() {
    macro_rules! define {
        ($vis:vis $name:ident, $filter:ty, $pattern:pat, $ty:ty, $body:block) => {
            #[system($filter, crate = $crate::macros::hostile::engine::world)]
            $vis fn $name($pattern: $ty) $body
        };
    }
    define!(pub(crate) double, With<B>, a, &mut A, { a.0 *= 2 });

    let mut world = world_with(4);
    world.run(double).unwrap();
    assert_eq!(values(&world), [8]);
}

#[test]
fn an_error_that_cannot_be_sent_keeps_its_messages() {
    #[exclusive]
    fn fails() -> Result<(), Box<dyn Error>> {
        #[exclusive]
        fn parses() -> Result<(), std::num::ParseIntError> {
            "nine".parse::<u8>().map(drop)
        }
        Ok(World::new().run(parses)?)
    }

    let error = World::new().run(fails).unwrap_err();
    let cause = error.source().and_then(Error::source).unwrap();
    assert_eq!(cause.to_string(), "nine".parse::<u8>().unwrap_err().to_string());
    assert_mentions(error, &["fails", "parses"]);
}

#[test]
fn a_function_can_pass_systems_and_conditions_on() {
    fn guarded<M, N>(systems: impl IntoSystems<M>, condition: impl ecs::RunCondition<N>) -> Systems {
        (systems, ()).run_if(condition)
    }
    fn twice(system: fn() -> ecs::System, condition: impl FnOnce() -> ecs::System<bool>) -> Systems {
        guarded((system, system), condition)
    }
    #[exclusive]
    fn always() -> bool {
        true
    }

    let mut world = world_with(1);
    world.run(twice(Step::<B>::scale, always)).unwrap();
    assert_eq!(values(&world), [4]);
}

/// Generated code neither draws these lints nor allows them.
#[forbid(deprecated, nonstandard_style, clippy::pedantic)]
pub mod strict {
    use crate::support::A;
    use ecs::prelude::*;

    macro_rules! deprecated {
        ($($derive:ident $name:ident { $($body:tt)* })*) => {$(
            #[derive($derive)]
            #[deprecated]
            #[doc = "Outdated."]
            pub struct $name where $crate::support::A: Sized { $($body)* }
        )*};
    }
    deprecated! {
        Component OldComponent { _next: Option<Box<OldComponent>> }
        Resource OldResource {}
        Event OldEvent {}
        Relation OldRelation {}
        Bundle OldBundle { a: A }
        SystemSet OldSet {}
    }

    #[derive(Bundle)]
    pub(super) struct Kit<T>(#[deprecated] pub(super) A, pub(super) T);

    /// Partly outdated.
    #[derive(SystemSet)]
    pub enum Phase {
        /// Outdated.
        #[deprecated = "use `Late`"]
        Early,
        /// Current.
        Late,
    }

    #[system]
    pub(super) fn _spare(a: &mut A) {
        a.0 += 1;
    }

    #[for_each_pair(ChildOf)]
    pub(super) fn __spare_pairs(a: &mut A) {
        a.0 = 0;
    }

    #[derive(Resource)]
    pub(super) struct Calls(pub(super) u32);

    impl Calls {
        #[exclusive]
        pub(super) fn _count(&mut self) -> Result<(), String> {
            self.0 += 1;
            Ok(())
        }
    }
}

#[test]
fn deprecated_types_and_spare_systems_draw_no_lint() {
    use strict::{__spare_pairs, _spare, Calls, Kit, Phase};

    let mut world = World::new();
    world.insert_resource(Calls(0));
    world.spawn(Kit(A(1), Tag));
    world.run((_spare, __spare_pairs, Calls::_count).in_set(Phase::Late)).unwrap();
    assert_eq!((values(&world), world.resource::<Calls>().0), (vec![2], 1));
}

#[test]
fn what_a_part_allows_is_allowed_where_a_macro_repeats_it() {
    #[derive(Component)]
    #[deprecated]
    struct Old;
    #[derive(Bundle)]
    struct Kit(A, #[expect(deprecated)] Old);
    #[derive(Component)]
    #[expect(non_camel_case_types, non_upper_case_globals)]
    struct Row<item, const len: usize>([item; len]);

    #[system]
    fn on_parameter(a: &mut A, #[expect(deprecated)] _: &Old, row: &Row<u32, 1>) {
        a.0 += row.0[0];
    }
    #[system]
    fn in_body(a: &mut A, _: &Old) {
        #![expect(deprecated)]
        a.0 *= 2;
    }

    let mut world = World::new();
    #[expect(deprecated)]
    world.spawn((Kit(A(1), Old), Row([2_u32])));
    world.run((on_parameter, in_body)).unwrap();
    assert_eq!(values(&world), [6]);
}
