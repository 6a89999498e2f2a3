//! Conditions, and how they combine. One that held keeps its input until one of its systems has acted.

use crate::support::*;
use ecs::prelude::*;
use ecs::{TickError, every, resource_exists, when};

#[exclusive]
fn has_ping(pings: EventReader<Ping>) -> bool {
    !pings.is_empty()
}

#[exclusive]
fn a_changed(changed: Query<(), Changed<A>>) -> bool {
    !changed.is_empty()
}

#[exclusive]
fn total_changed(total: Res<Total>) -> bool {
    total.is_changed()
}

#[exclusive]
fn a_was_removed(removed: RemovedComponents<A>) -> bool {
    !removed.is_empty()
}

/// The number of times that the system runs in each of three ticks, after news came while the gate was closed.
fn runs_after(guarded: Systems, news: fn(&mut World)) -> [usize; 3] {
    let (mut world, mut schedule) = (new_world(), schedule_of(guarded));
    world.spawn(A(0));
    numbers_seen(&mut schedule, &mut world);
    world.insert_resource(Gate(false));
    news(&mut world);
    (0..3).for_each(|_| assert_eq!(numbers_seen(&mut schedule, &mut world), []));
    world.insert_resource(Gate(true));
    [(); 3].map(|()| numbers_seen(&mut schedule, &mut world).len())
}

#[test]
fn news_waits_while_another_condition_stops_the_system() {
    macro_rules! check {
        ($condition:ident, $news:expr) => {
            assert_eq!(runs_after(say::<0>.run_if($condition).run_if(is_open), $news), [1, 0, 0]);
            assert_eq!(runs_after(say::<0>.run_if(is_open).run_if($condition), $news), [1, 0, 0]);
            let combined = not(resource_exists::<Total>).or($condition.and(resource_exists::<Total>));
            assert_eq!(runs_after(say::<0>.run_if(combined).run_if(is_open), $news), [1, 0, 0]);
            assert_eq!(runs_after(say::<0>.run_if($condition).active_if(is_open), $news), [0, 0, 0]);
        };
    }
    check!(has_ping, |world| world.send_event(Ping(1)));
    check!(a_changed, |world| _ = world.spawn(A(1)));
    check!(total_changed, |world| world.insert_resource(Total(1)));
    check!(a_was_removed, World::clear);
}

#[test]
fn a_condition_sees_what_its_own_system_changed() {
    let (mut world, mut schedule) = (new_world(), schedule_of(increment.run_if(a_changed)));
    world.spawn(A(0));
    (0..3).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(values(&world), [3]);
}

#[test]
fn news_waits_for_a_system_that_could_not_start() {
    let (mut world, mut schedule) = (World::new(), schedule_of(hear.run_if(has_ping)));
    world.send_event(Ping(7));
    assert!(schedule.tick(&mut world, DT).is_err());
    world.insert_resource(Seen::<u32>(Vec::new()));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [7]);
}

#[test]
fn explain_shows_no_level_that_was_not_measured() {
    let (mut world, mut schedule) = (new_world(), schedule_of((increment, increment.run_if(is_open))));
    spawn_numbered(&mut world, MANY);
    tick(&mut schedule, &mut world);
    assert!(!schedule.explain().to_string().contains("AVX"));
    (0..CONTEST).for_each(|_| tick(&mut schedule, &mut world));
    assert!(schedule.explain().systems.iter().all(|it| it.variant.is_some() || cfg!(not(feature = "threads"))));
}

#[test]
fn a_scalar_system_has_only_the_plain_loop() {
    #[system(scalar)]
    fn double(a: &mut A) {
        a.0 *= 2;
    }

    let (mut world, mut schedule) = (World::new(), schedule_of(double));
    spawn_numbered(&mut world, 3);
    tick(&mut schedule, &mut world);
    assert_eq!((values(&world), schedule.explain().systems[0].variant), (vec![0, 2, 4], Some(ecs::Variant::Plain)));
}

#[test]
fn combinations_follow_their_truth_tables() {
    let bit = |at: u32| when(move |total: &Total| total.0 >> at & 1 == 1);
    let (a, b, c) = (bit(0), bit(1), bit(2));
    let mut schedule = schedule_of((
        say::<0>.run_if(a.and(b).or(c)),
        say::<1>.run_if(a.and(b.or(c))),
        say::<2>.run_if(not(a.or(b)).or(not(b.and(not(c))).and(a))),
    ));
    let mut world = new_world();
    for bits in 0..8 {
        world.insert_resource(Total(bits));
        let [a, b, c] = [1, 2, 4].map(|bit| bits & bit != 0);
        let holds = [a && b || c, a && (b || c), !b || a && c];
        let expected: Vec<u32> = (0..3).filter(|&at| holds[at as usize]).collect();
        assert_eq!(numbers_seen(&mut schedule, &mut world), expected, "{bits:03b}");
    }
}

#[test]
fn the_side_that_is_left_out_discards_its_events_and_keeps_its_changes() {
    assert_eq!(runs_after(say::<0>.run_if(is_open.and(has_ping)), |world| world.send_event(Ping(1))), [0, 0, 0]);
    assert_eq!(runs_after(say::<0>.run_if(is_open.and(a_changed)), |world| _ = world.spawn(A(1))), [1, 0, 0]);
}

#[test]
fn when_needs_its_resource_unless_it_is_left_out() {
    let is_zero = when(|total: &Total| total.0 == 0);
    let mut world = new_world();
    world.remove_resource::<Total>();
    world.run(say::<0>.run_if(resource_exists::<Total>.and(is_zero))).unwrap();
    let error = world.run(say::<1>.run_if(is_zero)).unwrap_err();
    assert!(matches!(error, TickError::MissingResource { .. }));
    assert_mentions(error, &["`when`", "`Total`"]);
    assert_eq!(take_seen::<u32>(&mut world), []);
}

#[test]
fn every_part_of_a_condition_waits_for_the_systems_that_write_its_resource() {
    #[system]
    fn sum(a: &A, mut total: Reduce<Total>) {
        total.0 += a.0;
    }

    for builder in every_setting() {
        let guarded = increment.run_if(is_open.and(when(|total: &Total| total.0 > 0)));
        let (mut world, mut schedule) = (new_world(), builder.add((sum, guarded)).build().unwrap());
        world.spawn(A(1));
        tick(&mut schedule, &mut world);
        assert_eq!(values(&world), [2]);
    }
}

#[test]
fn a_closure_that_panics_leaves_the_schedule_usable() {
    let mut schedule = schedule_of(say::<0>.run_if(when(|total: &Total| total.0.checked_sub(1).expect("none") == 0)));
    let mut world = new_world();
    assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "none");
    world.insert_resource(Total(1));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0]);
}

#[test]
fn every_follows_the_clock_of_its_stage() {
    let builder = Schedule::builder().fixed_step(DT / 2).add_to(Stage::FixedUpdate, say::<1>.run_if(every(DT * 2)));
    let builder =
        builder.add((say::<0>.run_if(every(DT * 5 / 2)), say::<2>.run_if(not(every(std::time::Duration::ZERO)))));
    let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
    let ticks = [(); 6].map(|()| numbers_seen(&mut schedule, &mut world));
    assert_eq!(ticks, [vec![], vec![1], vec![0], vec![1], vec![0], vec![1]]);
}
