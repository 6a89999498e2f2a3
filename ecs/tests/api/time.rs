//! `Time` and the fixed step.

use crate::support::*;
use ecs::ScheduleBuilder;
use ecs::prelude::*;
use std::time::Duration;

/// The frame, then `dt` and the elapsed time in milliseconds.
type Reading = (u64, u32, u128);

#[exclusive]
fn read_clock(time: Res<Time>, mut seen: ResMut<Seen<Reading>>) {
    assert_eq!(time.dt(), time.delta().as_secs_f32());
    seen.0.push((time.frame(), (time.dt() * 1000.0).round() as u32, time.elapsed().as_millis()));
}

fn start(builder: ScheduleBuilder) -> impl FnMut(u64) -> (Vec<Reading>, f32) {
    let (mut world, mut schedule) = (World::new(), builder.build().unwrap());
    world.insert_resource(Seen::<Reading>(Vec::new()));
    move |millis| {
        schedule.tick(&mut world, Duration::from_millis(millis)).unwrap();
        (take_seen(&mut world), world.resource::<Time>().overstep_fraction())
    }
}

fn stepping() -> ScheduleBuilder {
    Schedule::builder().add_to(Stage::FixedUpdate, read_clock)
}

#[test]
fn time_follows_the_ticks() {
    let mut tick = start(Schedule::builder().add(read_clock));
    assert_eq!([16, 0, 4].map(|millis| tick(millis).0[0]), [(1, 16, 16), (2, 0, 16), (3, 4, 20)]);
}

#[test]
fn time_follows_the_steps_inside_fixed_update_only() {
    let mut tick = start(stepping().fixed_step(Duration::from_millis(8)).add(read_clock));
    assert_eq!(tick(6), (vec![(1, 6, 6)], 0.75));
    assert_eq!(tick(20), (vec![(1, 8, 8), (2, 8, 16), (3, 8, 24), (2, 20, 26)], 0.25));
    assert_eq!(tick(6), (vec![(4, 8, 32), (3, 6, 32)], 0.0));
}

#[test]
fn the_default_is_sixty_steps_a_second() {
    let mut tick = start(stepping());
    assert_eq!((0..1000).map(|_| tick(10).0.len()).sum::<usize>(), 600);
}

#[test]
fn steps_past_the_cap_are_dropped() {
    let builder = stepping().fixed_step(Duration::from_millis(10));
    for (builder, cap) in [(builder.clone(), 8), (builder.max_fixed_steps(3), 3)] {
        let mut tick = start(builder);
        let (steps, overstep) = tick(1005);
        assert_eq!((steps.len(), overstep), (cap, 0.5));
        assert_eq!(tick(5).0.len(), 1);
    }
}

#[test]
fn the_longest_tick_does_not_overflow() {
    let (mut world, mut schedule) =
        (new_world(), Schedule::builder().add_to(Stage::FixedUpdate, say::<0>).build().unwrap());
    (0..2).for_each(|_| schedule.tick(&mut world, Duration::MAX).unwrap());
    assert_eq!((take_seen::<u32>(&mut world).len(), world.resource::<Time>().elapsed()), (16, Duration::MAX));
}

fn counting<const N: u32>(step_millis: u64) -> Schedule {
    let builder = Schedule::builder().fixed_step(Duration::from_millis(step_millis));
    builder.add_to(Stage::FixedUpdate, say::<N>).build().unwrap()
}

#[test]
fn each_schedule_counts_its_own_steps() {
    let (mut world, mut schedules) = (new_world(), [counting::<0>(20), counting::<1>(20), counting::<2>(50)]);
    (0..1000).for_each(|_| schedules.iter_mut().for_each(|schedule| tick(schedule, &mut world)));
    let steps = take_seen::<u32>(&mut world);
    assert_eq!([0, 1, 2].map(|own| steps.iter().filter(|&&number| number == own).count()), [500, 500, 200]);
    assert_eq!(steps[..2], [0, 1]);
}

#[test]
fn a_schedule_goes_on_from_the_steps_of_a_dropped_one() {
    let mut world = new_world();
    (0..4).for_each(|_| tick(&mut counting::<0>(20), &mut world));
    assert_eq!(take_seen::<u32>(&mut world), [0, 0]);
}

#[test]
fn a_tick_inside_a_tick_leaves_the_outer_time_and_events_alone() {
    #[derive(Resource)]
    struct Inner(Schedule);
    #[exclusive]
    fn substeps(world: &mut World) {
        world.send_event(Ping(1));
        world.resource_scope(|world, inner: &mut Inner| (0..2).for_each(|_| inner.0.tick(world, DT / 2).unwrap()));
    }

    let mut world = new_world();
    world.insert_resource(Seen::<Reading>(Vec::new()));
    world.insert_resource(Inner(schedule_of(read_clock)));
    let builder = Schedule::builder().fixed_step(2 * DT).add_to(Stage::FixedUpdate, (substeps, read_clock));
    builder.add(read_clock).build().unwrap().tick(&mut world, 4 * DT).unwrap();
    let (first, second) = ([(1, 5, 5), (2, 5, 10), (1, 20, 20)], [(3, 5, 15), (4, 5, 20), (2, 20, 40)]);
    assert_eq!(take_seen::<Reading>(&mut world), [&first[..], &second, &[(1, 40, 40)]].concat());
    assert_eq!(world.events::<Ping>().len(), 2);
}

#[test]
fn a_paused_clock_has_no_length_and_no_steps_and_goes_on_where_it_stopped() {
    let mut world = new_world();
    let builder = Schedule::builder().fixed_step(DT * 4).add_to(Stage::FixedUpdate, say::<1>).add(say::<2>);
    let mut schedule = builder.build().unwrap();
    (0..3).for_each(|_| _ = numbers_seen(&mut schedule, &mut world));
    world.resource_mut::<Time>().pause();
    for _ in 0..10 {
        assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
        let time = world.resource::<Time>();
        assert_eq!((time.is_paused(), time.dt(), time.real_delta(), time.elapsed()), (true, 0.0, DT, DT * 3));
        assert_eq!(time.overstep_fraction(), 0.75);
    }
    world.resource_mut::<Time>().unpause();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 2]);
    assert_eq!((world.resource::<Time>().frame(), world.resource::<Time>().delta()), (14, DT));
}

#[test]
fn a_pause_holds_the_steps_of_its_own_tick() {
    #[exclusive]
    fn pause(mut time: ResMut<Time>) {
        time.pause();
    }
    let builder = Schedule::builder().fixed_step(DT).add_to(Stage::First, pause).add_to(Stage::FixedUpdate, say::<1>);
    assert_eq!(numbers_seen(&mut builder.build().unwrap(), &mut new_world()), [0; 0]);
}

#[test]
fn a_scale_changes_the_length_of_ticks_and_the_number_of_steps() {
    let mut world = new_world();
    let mut schedule = Schedule::builder().fixed_step(DT).add_to(Stage::FixedUpdate, say::<1>).build().unwrap();
    world.init_resource::<Time>();
    for (scale, steps) in [(3.0, 3), (0.5, 0), (0.5, 1), (0.0, 0), (f32::MAX, 8)] {
        world.resource_mut::<Time>().set_scale(scale);
        assert_eq!(numbers_seen(&mut schedule, &mut world).len(), steps);
        assert_eq!(world.resource::<Time>().real_delta(), DT);
    }
    for scale in [-1.0, f32::NAN, f32::INFINITY] {
        assert_mentions(panic_message(|| world.resource_mut::<Time>().set_scale(scale)), &["scale", "finite"]);
    }
}
