//! Safe code that goes around the derives, the macros and their compile-time checks.

use crate::support::*;
use ecs::__private::{BOUNDS, Options, Parts, rows};
use ecs::prelude::*;
use ecs::{System, TickError};
use std::marker::PhantomData;

const NO_OPTIONS: Options =
    Options { names: &[], parallel: false, serial: false, per_chunk: false, parents_first: false };

#[track_caller]
fn assert_refused<M>(system: impl IntoSystems<M>, reason: &str) {
    assert_mentions(Schedule::builder().add(system).build().unwrap_err(), &[reason]);
}

/// The loop that `#[system]` would make of these parameters, without its checks.
macro_rules! unchecked {
    ($options:expr, $Parameters:ty, $Filter:ty) => {
        || rows(PhantomData::<($Parameters, $Filter)>, $options, |_| {})
    };
}

#[test]
fn a_loop_built_without_the_macro_cannot_alias() {
    let both = "can both reach";
    assert_refused(unchecked!(NO_OPTIONS, (&mut A, &A), ()), "twice");
    let named = Options { names: &["first", "second"], ..NO_OPTIONS };
    assert_refused(unchecked!(named, (Option<Mut<A>>, ((&A,),)), ()), both);
    assert_refused(unchecked!(named, (&mut A, Query<Option<&A>, Without<B>>), Or<(With<B>, With<Tag>)>), both);
    assert_refused(unchecked!(named, (&mut A, Query<&A, Not<(With<B>, With<Tag>)>>), With<B>), both);
    assert_refused(unchecked!(named, (Option<ResMut<Total>>, (Option<Res<Total>>,)), ()), both);
    assert_refused(unchecked!(named, (PerWorker<u8>, Res<WorkerLocal<u8>>), ()), both);
}

#[test]
fn a_loop_built_without_the_macro_cannot_have_another_shape() {
    let (per_chunk, parallel) = (Options { per_chunk: true, ..NO_OPTIONS }, Options { parallel: true, ..NO_OPTIONS });
    assert_refused(unchecked!(NO_OPTIONS, (Option<&mut [A]>,), ()), "needs `per_chunk`");
    assert_refused(unchecked!(per_chunk, (&[B], (Option<Mut<A>>,)), ()), "is one row");
    assert_refused(unchecked!(per_chunk, (&mut [A],), Not<Or<(Changed<B>,)>>), "works per row");
    assert_refused(unchecked!(NO_OPTIONS, ((&mut World,), &A), ()), "borrows the world");
    assert_refused(unchecked!(parallel, (&A, ((Local<u8>,),)), ()), "a `Local`");
    assert_refused(unchecked!(parallel, (&A, (Query<Option<(&mut B,)>>,)), ()), "a `Query` that writes");
}

#[test]
fn a_service_built_without_the_macro_has_no_row_and_shares_no_world() {
    fn service_of_a_row() -> System {
        BOUNDS.service(PhantomData::<((Option<&A>,),)>, NO_OPTIONS, |_| {})
    }
    fn two_worlds() -> System {
        BOUNDS.service(PhantomData::<(&mut World, (&mut World,))>, NO_OPTIONS, |_| {})
    }
    fn world_and_commands() -> System {
        BOUNDS.service(PhantomData::<((&mut World,), Commands)>, NO_OPTIONS, |_| {})
    }
    assert_refused(service_of_a_row, "visits none");
    assert_refused(two_worlds, "beside `&mut World`");
    assert_refused(world_and_commands, "beside `&mut World`");
}

#[test]
fn a_bundle_written_by_hand_is_judged_by_what_it_delivers() {
    struct Twice;
    impl Bundle for Twice {
        fn into_parts(self) -> impl Parts {
            (A(1), (B(2), A(3))).into_parts()
        }
    }

    let mut world = World::new();
    let entity = world.spawn(A(0));
    assert_mentions(panic_message(|| world.spawn(Twice)), &["`A` twice"]);
    assert_mentions(panic_message(|| world.insert(entity, Twice)), &["`A` twice"]);
    assert_eq!(values(&world), [0]);
}

#[test]
fn a_bundle_that_panics_before_it_delivers_leaves_no_row() {
    struct UpTo2(u32);
    impl Bundle for UpTo2 {
        fn into_parts(self) -> impl Parts {
            assert!(self.0 <= 2, "too high");
            A(self.0).into_parts()
        }
    }

    let mut world = World::new();
    let entity = world.spawn(Tag);
    assert_eq!(panic_message(|| world.insert(entity, (B(0), UpTo2(3)))), "too high");
    assert_eq!(panic_message(|| world.spawn((B(0), UpTo2(3)))), "too high");
    assert_eq!(panic_message(|| world.spawn_batch((0..9).map(|n| (B(n), UpTo2(n)))).count()), "too high");
    assert_eq!((world.len(), values(&world), world.query::<&B>().iter().count()), (4, vec![0, 1, 2], 3));
}

#[test]
fn a_relation_that_claims_to_be_acyclic_and_reflexive_has_no_self_pair() {
    struct Both;
    impl Relation for Both {
        const ACYCLIC: bool = true;
        const REFLEXIVE: bool = true;
    }
    #[for_each_pair(Both)]
    fn swap(mine: &mut A, #[target] theirs: &mut A) {
        std::mem::swap(mine, theirs);
    }

    let mut world = World::new();
    let [first, second] = spawn_array(&mut world);
    assert!(world.relate(first, first, Both).is_err());
    world.relate(first, second, Both).unwrap();
    world.run(swap).unwrap();
    assert_eq!(values(&world), [1, 0]);
}

#[test]
fn forgotten_parameters_lose_no_write() {
    #[system]
    fn forget(mut a: Mut<A>, mut total: ResMut<Total>, mut commands: Commands) {
        a.0 += 10;
        total.0 += 1;
        commands.spawn(Tag);
        let _ = std::mem::ManuallyDrop::new((a, total, commands));
    }

    let mut world = new_world();
    spawn_numbered(&mut world, 2);
    world.run(forget).unwrap();
    assert_eq!((values(&world), world.resource::<Total>(), world.len()), (vec![10, 11], &Total(2), 4));
}

#[test]
fn no_cached_column_is_used_in_a_world_that_a_command_swapped_in() {
    #[exclusive]
    fn swap_worlds(mut commands: Commands) {
        commands.queue(|world| {
            // Here `B` has the id that `A` has in the first world.
            *world = World::new();
            world.spawn(B(7));
        });
    }

    let mut world = World::new();
    spawn_numbered(&mut world, MANY);
    let builder = Schedule::builder().add(swap_worlds).add_to(Stage::Last, increment);
    assert!(matches!(builder.build().unwrap().tick(&mut world, DT), Err(TickError::OtherWorld)));
    assert_eq!(world.query::<&B>().single(), Ok(&B(7)));
}
