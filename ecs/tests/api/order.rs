//! The order of systems, their conditions, and schedules that cannot be built.

use crate::support::*;
use ecs::prelude::*;
use ecs::{BuildError, ScheduleBuilder};
use std::time::Duration;

#[derive(SystemSet)]
enum Phase {
    Early,
    Late,
}

#[derive(SystemSet)]
struct Nobody;

fn first_tick(builder: ScheduleBuilder) -> Vec<u32> {
    numbers_seen(&mut builder.build().unwrap(), &mut new_world())
}

fn order_of<M>(systems: impl IntoSystems<M>) -> Vec<u32> {
    first_tick(Schedule::builder().add(systems))
}

fn refusal<M>(systems: impl IntoSystems<M>) -> BuildError {
    Schedule::builder().add(systems).build().unwrap_err()
}

#[test]
fn stages_run_in_order_and_startup_only_once() {
    let builder = Schedule::builder()
        .fixed_step(DT)
        .add_to(Stage::Last, say::<6>)
        .add_to(Stage::PostUpdate, say::<5>)
        .add(say::<4>)
        .add_to(Stage::FixedUpdate, say::<3>)
        .add_to(Stage::PreUpdate, say::<2>)
        .add_to(Stage::First, say::<1>)
        .add_to(Stage::Startup, say::<0>);
    let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn the_earliest_added_system_whose_predecessors_are_done_goes_next() {
    assert_eq!(order_of((say::<2>, (say::<0>, say::<1>))), [2, 0, 1]);
    assert_eq!(order_of((say::<0>.after(say::<2>), say::<1>, say::<2>, say::<3>)), [1, 2, 0, 3]);
    assert_eq!(order_of((say::<0>, say::<1>, say::<2>.before(say::<0>))), [1, 2, 0]);
}

#[test]
fn after_means_every_instance() {
    assert_eq!(order_of((say::<0>.after(say::<1>), say::<1>, say::<2>, say::<1>, say::<3>)), [1, 2, 1, 0, 3]);
}

#[test]
fn sets_order_all_their_members() {
    let late = (say::<0>, say::<1>).in_set(Phase::Late).after(Phase::Early);
    let early = (say::<2>, say::<3>).in_set(Phase::Early);
    assert_eq!(order_of((late, early, say::<4>.before(Phase::Late))), [2, 3, 4, 0, 1]);
}

#[test]
fn an_empty_set_keeps_its_two_sides_apart() {
    assert_eq!(order_of((say::<0>.after(Nobody), say::<1>)), [0, 1]);
    assert_eq!(order_of((say::<0>.after(Nobody), say::<1>.before(Nobody))), [1, 0]);
    let through_two = (say::<0>.after(Phase::Early), say::<1>.after(Nobody).before(Phase::Early));
    assert_eq!(order_of((through_two, say::<2>.before(Nobody))), [2, 1, 0]);
    assert_mentions(refusal(say::<0>.after(Nobody).before(Nobody)), &["cycle", "`say<0>`"]);
    let builder = Schedule::builder().add(say::<0>.after(Nobody)).add_to(Stage::Last, say::<1>.before(Nobody));
    assert_mentions(builder.build().unwrap_err(), &["`say<1>` must run before `say<0>`"]);
}

#[test]
fn an_order_across_stages_is_true_already_or_an_error() {
    let builder = Schedule::builder().add_to(Stage::First, say::<0>);
    assert_eq!(first_tick(builder.clone().add(say::<1>.after(say::<0>))), [0, 1]);
    let error = builder.add(say::<1>.before(say::<0>)).build().unwrap_err();
    assert_mentions(error, &["`say<0>`", "`say<1>`", "First", "Update"]);
}

#[test]
fn a_cycle_names_its_systems_and_no_others() {
    let cycle = (say::<1>.after(say::<3>), say::<2>.after(say::<1>), say::<3>.after(say::<2>));
    let BuildError::Cycle { mut systems, .. } = refusal((say::<0>.after(say::<1>), cycle)) else { panic!() };
    let first = systems.iter().position(|name| name == "say<1>").unwrap();
    systems.rotate_left(first);
    assert_eq!(systems, ["say<1>", "say<2>", "say<3>"]);
    assert_mentions(refusal(say::<0>.in_set(Phase::Early).after(Phase::Early)), &["cycle", "`say<0>`"]);
}

#[test]
fn an_order_against_a_system_that_was_never_added_names_both() {
    assert_mentions(refusal(say::<0>.after(hear)), &["`say<0>`", "`hear`", "never added"]);
    assert_mentions(refusal(say::<0>.before(say::<1>)), &["`say<0>`", "`say<1>`", "never added"]);
}

#[test]
fn a_setting_out_of_range_is_named() {
    let builder = Schedule::builder;
    assert_mentions(builder().threads(0).build().unwrap_err(), &["`threads`"]);
    assert_mentions(builder().fixed_step(Duration::ZERO).build().unwrap_err(), &["`fixed_step`"]);
    assert_mentions(builder().max_fixed_steps(0).build().unwrap_err(), &["`max_fixed_steps`"]);
    if cfg!(feature = "threads") {
        assert_mentions(builder().threads(usize::MAX).build().unwrap_err(), &["`threads`", "1024"]);
    }
}

#[test]
fn a_library_returns_its_systems_as_one_type() {
    fn library() -> Systems {
        (say::<1>.after(say::<2>), say::<2>, say::<3>.run_if(every_other)).into_systems()
    }

    assert_eq!(order_of((say::<4>.run_if(is_open), library().after(say::<0>), say::<0>)), [4, 0, 2, 1, 3]);
}

#[exclusive]
fn every_other(mut holds: Local<bool>) -> bool {
    *holds = !*holds;
    *holds
}

#[exclusive]
fn close_gate(mut gate: ResMut<Gate>) {
    gate.0 = false;
}

#[test]
fn the_condition_of_a_tuple_is_evaluated_once_per_pass() {
    let builder = Schedule::builder().fixed_step(DT / 4);
    assert_eq!(first_tick(builder.add_to(Stage::FixedUpdate, (say::<0>, say::<1>).run_if(every_other))), [0, 1, 0, 1]);
    assert_eq!(order_of((say::<0>, close_gate, say::<1>).run_if(is_open)), [0, 1]);
}

#[test]
fn a_condition_sees_what_earlier_systems_wrote() {
    let systems = (say::<0>.run_if(is_open), close_gate, say::<1>.run_if(is_open));
    assert_eq!(first_tick(eager(4).add(systems)), [0]);
}

#[test]
fn all_conditions_must_hold_and_all_are_evaluated() {
    let (mut world, mut schedule) = (new_world(), schedule_of(say::<0>.run_if(is_open).run_if(every_other)));
    let mut runs_with_gate = |open: bool| {
        world.insert_resource(Gate(open));
        numbers_seen(&mut schedule, &mut world).len()
    };
    assert_eq!([true, true, false, true, true].map(&mut runs_with_gate), [1, 0, 0, 0, 1]);
}

#[test]
fn a_condition_reads_events_apart_from_its_system() {
    #[exclusive]
    fn was_pinged(pings: EventReader<Ping>) -> bool {
        !pings.is_empty()
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((say::<0>, hear).run_if(was_pinged)));
    world.send_event(Ping(7));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 7]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
}
