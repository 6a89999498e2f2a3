//! The partials of a `Reduce` depend only on which rows match, however those were found.

use crate::support::{Likes, Tag, schedule_of, seeds, tick};
use ecs::prelude::*;

#[derive(Component, Clone)]
struct Hp(u32);

#[derive(Component, Clone)]
#[component(sparse)]
struct Burning;

/// The values that each partial saw.
#[derive(Resource, Clone, Default)]
struct Partials {
    own: Vec<u32>,
    merged: Vec<Vec<u32>>,
}

impl Merge for Partials {
    fn merge(&mut self, other: Self) {
        self.merged.push(other.own);
    }
}

#[system(Changed<Hp>, SourceOf<Likes>)]
fn of_sources(hp: &Hp, mut partials: Reduce<Partials>) {
    partials.own.push(hp.0);
}

#[system(Changed<Hp>, With<Burning>)]
fn of_sparse_filter(hp: &Hp, mut partials: Reduce<Partials>) {
    partials.own.push(hp.0);
}

#[system(Changed<Hp>)]
fn of_sparse_parameter(hp: &Hp, _: &Burning, mut partials: Reduce<Partials>) {
    partials.own.push(hp.0);
}

#[for_each_pair(Likes, Changed<Hp>)]
fn of_pairs(hp: &Hp, mut partials: Reduce<Partials>) {
    partials.own.push(hp.0);
}

#[for_each_pair(Likes, Changed<Hp>, With<Burning>)]
fn of_burning_pairs(hp: &Hp, mut partials: Reduce<Partials>) {
    partials.own.push(hp.0);
}

/// The partials of a tick in which the `chosen` among some units match, and of that tick again after a restore.
///
/// `trees` never match. One of them is hurt and felled, which leaves a mark on their archetype until a restore. With
/// many trees, a search goes through the few chosen in place of all rows.
fn partials(mut schedule: Schedule, units: u32, chosen: &[usize], trees: u32) -> [Vec<Vec<u32>>; 2] {
    let mut world = World::new();
    world.init_resource::<Partials>();
    let units: Vec<Entity> = world.spawn_batch((0..units).map(Hp)).collect();
    let trees: Vec<Entity> = world.spawn_batch((0..trees).map(|_| (Hp(0), Tag))).collect();
    let hero = world.spawn((Hp(0), ecs::Name::new("Hero")));
    for &at in chosen {
        world.relate(units[at], hero, Likes(0)).unwrap();
        world.insert(units[at], Burning).unwrap();
    }
    tick(&mut schedule, &mut world);
    world.insert_resource(Partials::default());
    for &entity in units.iter().chain(&trees[..1]) {
        world.get_mut::<Hp>(entity).unwrap().set_changed();
    }
    world.despawn(trees[0]).unwrap();
    let snapshot = schedule.snapshot(&mut world).unwrap();
    [(); 2].map(|()| {
        tick(&mut schedule, &mut world);
        let merged = world.resource::<Partials>().merged.clone();
        schedule.restore(&mut world, &snapshot).unwrap();
        merged
    })
}

fn assert_same_cuts(units: u32, chosen: &[usize]) {
    let schedules: [fn() -> Schedule; _] = [
        || schedule_of(of_sources),
        || schedule_of(of_sparse_filter),
        || schedule_of(of_sparse_parameter),
        || schedule_of(of_pairs),
        || schedule_of(of_burning_pairs),
    ];
    let lengths = |partials: &[Vec<u32>]| Vec::from_iter(partials.iter().map(Vec::len));
    for (number, schedule) in schedules.into_iter().enumerate() {
        let runs = [2, 20 * chosen.len() as u32 + 100].map(|trees| partials(schedule(), units, chosen, trees));
        for run in runs.as_flattened() {
            assert_eq!(lengths(run), lengths(&runs[0][0]), "system {number}");
            assert!(run.iter().flatten().map(|&hp| hp as usize).eq(chosen.iter().copied()), "system {number}");
        }
    }
}

#[test]
fn matches_that_fill_the_last_chunk_are_cut_alike_after_a_restore() {
    assert_same_cuts(1030, &Vec::from_iter(930..1030));
}

#[test]
fn sources_in_several_chunks_are_cut_alike_after_a_restore() {
    assert_same_cuts(3000, &Vec::from_iter((0..3000).step_by(10)));
}

#[test]
fn random_matches_are_cut_alike_after_a_restore() {
    for seed in seeds(3) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (units, percents) = (random.u32(2049..3100), [(); 4].map(|()| [0, 10, 100][random.usize(..3)]));
        assert_same_cuts(
            units,
            &Vec::from_iter((0..units as usize).filter(|at| random.u8(..100) < percents[at / 1024])),
        );
    }
}
