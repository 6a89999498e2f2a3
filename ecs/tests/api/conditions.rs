//! A condition that held keeps its input until one of its systems has acted.

use crate::support::*;
use ecs::prelude::*;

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
fn explain_shows_no_time_for_a_skipped_system_and_no_level_that_was_not_measured() {
    let (mut world, mut schedule) = (new_world(), schedule_of((increment, increment.run_if(is_open))));
    spawn_numbered(&mut world, MANY);
    tick(&mut schedule, &mut world);
    assert!(!schedule.explain().to_string().contains("AVX"));
    (0..CONTEST).for_each(|_| tick(&mut schedule, &mut world));
    if cfg!(feature = "threads") {
        let reports = schedule.explain().systems;
        assert!(reports.iter().all(|it| it.time.is_some() && it.variant.is_some() && it.nanos_per_entity.is_some()));
        assert!((reports.iter().map(|it| it.share.unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
    }
    world.insert_resource(Gate(false));
    tick(&mut schedule, &mut world);
    let skipped = &schedule.explain().systems[1];
    assert_eq!((skipped.time, skipped.nanos_per_entity, skipped.share), (None, None, None));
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
