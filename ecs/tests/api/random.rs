//! `Random` is a function of who asks, and passes for chance.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Random, Seed};

#[system]
fn draw(a: &mut A, b: &mut B, mut random: Random) {
    (a.0, b.0) = (random.u32(), random.u32());
}

fn world_of(entities: u32) -> World {
    let mut world = new_world();
    world.spawn_batch((0..entities).map(|_| (A(0), B(0))));
    world
}

/// How many standard deviations the counts of the cells are from an even spread.
fn unevenness(cells: impl Iterator<Item = u32>, count: usize) -> f64 {
    let mut counts = vec![0.0; count];
    cells.for_each(|cell| counts[cell as usize] += 1.0);
    let (expected, freedom) = (counts.iter().sum::<f64>() / count as f64, count as f64 - 1.0);
    let chi_square: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    (chi_square - freedom).abs() / (2.0 * freedom).sqrt()
}

/// Every four bits of one list are independent of every four of the other.
#[track_caller]
fn assert_unrelated(first: &[u32], second: &[u32]) {
    for (left, right) in (0..8).flat_map(|left| (0..8).map(move |right| (left * 4, right * 4))) {
        let cells = first.iter().zip(second).map(|(a, b)| (a >> left & 15) << 4 | b >> right & 15);
        assert!(unevenness(cells, 256) < 5.0, "bits {left} and {right}");
    }
}

#[test]
fn numbers_are_unrelated_across_entities_draws_frames_seeds_and_systems() {
    #[system]
    fn other(a: &mut A, b: &mut B, mut first: Random, mut second: Random) {
        (a.0, b.0) = (first.u32(), second.u32());
    }
    let first_tick = |systems: Systems, seed: u64| {
        let (mut world, mut schedule) = (world_of(16_000), schedule_of(systems));
        world.insert_resource(Seed(seed));
        tick(&mut schedule, &mut world);
        let seconds: Vec<u32> = world.query::<&B>().iter().map(|b| b.0).collect();
        let firsts = values(&world);
        tick(&mut schedule, &mut world);
        [firsts, seconds, values(&world)]
    };

    let [first, second_draw, next_frame] = first_tick(draw.into_systems(), 0);
    let [of_other, second_parameter, _] = first_tick(other.into_systems(), 0);
    let ([next_seed, ..], [namesake, ..]) =
        (first_tick(draw.into_systems(), 1), first_tick((draw, draw).into_systems(), 0));
    for list in [&first[1..], &first[2..], &first[1024..], &second_draw, &next_frame, &of_other, &next_seed, &namesake]
    {
        assert_unrelated(&first, list);
    }
    assert_unrelated(&of_other, &second_parameter);
    assert_unrelated(&next_frame, &next_seed);
}

#[test]
fn one_caller_gets_unrelated_numbers_from_frame_to_frame_and_from_draw_to_draw() {
    #[exclusive]
    fn roll<const N: usize>(mut random: Random, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend((0..N).map(|_| random.u32()));
    }

    for (system, ticks) in [(roll::<1>.into_systems(), 16_000), (roll::<16_000>.into_systems(), 1)] {
        let (mut world, mut schedule) = (new_world(), schedule_of(system));
        (0..ticks).for_each(|_| tick(&mut schedule, &mut world));
        let numbers = take_seen::<u32>(&mut world);
        assert_unrelated(&numbers, &numbers[1..]);
    }
}

#[test]
fn each_pair_draws_its_own() {
    #[for_each_pair(Likes)]
    fn roll(mut random: Random, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(random.u32());
    }

    let mut world = new_world();
    let entities = spawn_numbered(&mut world, 128);
    entities.iter().for_each(|&source| entities.iter().for_each(|&target| _ = world.relate(source, target, Likes(0))));
    world.run(roll).unwrap();
    let numbers = take_seen::<u32>(&mut world);
    assert_unrelated(&numbers, &numbers[1..]);
    assert_unrelated(&numbers, &numbers[127..]);
}

#[test]
fn they_do_not_depend_on_the_loop_the_threads_the_row_or_other_systems() {
    let run = |builder: ecs::ScheduleBuilder, shuffles: bool| {
        let (mut world, mut schedule) = (world_of(MANY), builder.add(draw).build().unwrap());
        let entities: Vec<Entity> = world.query::<Entity>().iter().collect();
        entities.iter().step_by(3).filter(|_| shuffles).for_each(|&entity| world.insert(entity, Tag).unwrap());
        let frame = |_| {
            tick(&mut schedule, &mut world);
            entities.iter().map(|&entity| world.get::<A>(entity).unwrap().0).collect::<Vec<_>>()
        };
        (0..CONTEST).map(frame).collect::<Vec<_>>()
    };
    let plain = run(eager(1).max_simd(Simd::Baseline), false);
    assert!(run(eager(3), true) == plain && run(eager(1).add((increment, say::<0>)), false) == plain);
}

#[test]
fn ranges_are_even_and_keep_their_bounds() {
    #[exclusive]
    fn check(mut random: Random) {
        let mut even = |count, cell: fn(&mut Random) -> u32| {
            assert!(unevenness((0..20_000).map(|_| cell(&mut random)), count) < 5.0)
        };
        even(100, |random| (random.f32() * 100.0) as u32);
        even(7, |random| (random.range(-3..=3) + 3) as u32);
        even(256, |random| random.range(i8::MIN..=i8::MAX) as u8 as u32);
        even(30, |random| random.range(10..40_usize) as u32 - 10);
        even(30, |random| random.range(0..3 << 30) % 30);
        even(64, |random| (random.range(i64::MIN..=i64::MAX) as u64 >> 58) as u32);
        even(64, |random| (random.range(0..5_u64 << 40) % 64) as u32);
        even(50, |random| (random.range(-25.0..25.0_f32) + 25.0) as u32);
        assert!((4_700..5_300).contains(&(0..20_000).filter(|_| random.chance(0.25)).count()));
        for _ in 0..1000 {
            assert!(random.chance(1.0) && !random.chance(0.0) && !random.chance(f32::NAN));
            assert!(random.range(f32::MIN..f32::MAX).is_finite());
            assert_eq!((random.range(1.0..1.0_f32.next_up()), random.range(4..4), random.range(4..=4)), (1.0, 4, 4));
        }
    }
    World::new().run(check).unwrap();
}
