//! What `profile` says of a tick. Sleeps give times that have a sure lower bound.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Profile, ProfileRow};
use std::thread::sleep;
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(2);

fn row<'a>(profile: &'a Profile, name: &str) -> &'a ProfileRow {
    profile.rows.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("no `{name}` in\n{profile}"))
}

#[exclusive]
fn nap() {
    sleep(NAP);
}

#[test]
fn systems_commands_hooks_and_indexes_have_rows_that_add_up_to_the_tick() {
    #[derive(Component, Clone, Copy)]
    struct Slow;

    impl Point for Slow {
        type Coords = [f32; 2];
        fn coords(&self) -> [f32; 2] {
            sleep(NAP);
            [0.0; 2]
        }
    }

    #[exclusive]
    fn order(mut commands: Commands) {
        commands.queue(|_| sleep(NAP));
        commands.spawn(B(0));
    }
    #[for_each_pair(Near<Slow>, within = 1.0)]
    fn meet(_me: Entity) {}

    for threads in [1, 3] {
        let (mut world, mut schedule) = (World::new(), eager(threads).add((nap, order, meet)).build().unwrap());
        world.spawn(Slow);
        world.on_insert::<B>(|_, _, _| sleep(NAP));
        let start = Instant::now();
        (0..4).for_each(|_| tick(&mut schedule, &mut world));
        let (elapsed, profile) = (start.elapsed(), schedule.profile());

        // Side by side, two naps take the time of one.
        let least = if threads == 1 { NAP } else { Duration::from_nanos(1) };
        for name in ["nap", "order: commands", "hooks", "meet: index"] {
            assert!(
                least <= row(&profile, name).mean && row(&profile, name).mean <= row(&profile, name).max,
                "{profile}"
            );
        }
        let sum: Duration = profile.rows.iter().map(|row| row.mean).sum();
        assert!(sum.abs_diff(profile.tick.mean) < Duration::from_micros(1), "{profile}");
        assert!(profile.ticks == 4 && 3 * NAP <= sum && 4 * sum <= elapsed + Duration::from_micros(4), "{profile}");
        assert!(profile.rows.is_sorted_by(|a, b| a.mean >= b.mean));
    }
}

#[test]
fn a_row_has_all_the_fixed_steps_of_a_tick_and_a_reset_forgets_them() {
    let builder = Schedule::builder().fixed_step(DT).add_to(Stage::FixedUpdate, nap);
    let (mut world, mut schedule) = (World::new(), builder.build().unwrap());
    [3 * DT, Duration::ZERO].into_iter().for_each(|dt| schedule.tick(&mut world, dt).unwrap());
    let ProfileRow { mean, max, .. } = *row(&schedule.profile(), "nap");
    assert!(max >= 3 * NAP && (2 * mean).abs_diff(max) < Duration::from_micros(1));

    schedule.reset_profile();
    schedule.tick(&mut world, Duration::ZERO).unwrap();
    assert_eq!((schedule.profile().ticks, row(&schedule.profile(), "nap").max), (1, Duration::ZERO));
}

#[test]
fn fused_systems_split_their_time_by_their_costs() {
    #[system(per_chunk)]
    fn dawdle(_a: &[A]) {
        sleep(NAP);
    }

    let (mut world, mut schedule) = (World::new(), eager(1).add((increment, dawdle)).build().unwrap());
    spawn_numbered(&mut world, 100);
    (0..CONTEST).for_each(|_| tick(&mut schedule, &mut world));
    schedule.reset_profile();
    tick(&mut schedule, &mut world);
    assert_eq!(schedule.explain().systems[0].fused_with, ["dawdle"]);
    assert_eq!(schedule.profile().rows[0].name, "dawdle");
}

#[test]
fn it_prints_within_100_columns_and_survives_a_panic() {
    #[exclusive]
    fn a_system_with_a_name_so_long_that_it_would_not_fit_into_any_line_of_the_table_at_all(_commands: Commands) {
        panic!("on purpose");
    }

    let system = a_system_with_a_name_so_long_that_it_would_not_fit_into_any_line_of_the_table_at_all;
    let (mut world, mut schedule) = (World::new(), schedule_of((nap, system)));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| schedule.tick(&mut world, DT))).is_err());
    let text = schedule.profile().to_string();
    assert!(text.starts_with("1 ticks") && text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert_mentions(text, &["a_system_with", "table_at_all"]);
}
