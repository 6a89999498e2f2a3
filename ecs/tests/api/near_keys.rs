//! The keyed `Nearby`, and the reuse of indexes between runs and systems, against brute force.

use crate::support::*;
use ecs::prelude::*;
use fastrand::Rng;

#[derive(Component, Clone, Copy, PartialEq, Debug)]
struct At([f32; 2]);

impl Point for At {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0
    }
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Team(u32);

#[derive(Component)]
struct Asker(Team, f32);

fn distance(a: At, b: At) -> f32 {
    (a.0[0] - b.0[0]) * (a.0[0] - b.0[0]) + (a.0[1] - b.0[1]) * (a.0[1] - b.0[1])
}

fn compare<F, K>(nearby: Nearby<At, F, K>, at: At, radius: f32, all: impl Iterator<Item = (Entity, At)>) {
    let mut expected = Vec::from_iter(all.filter(|&(_, other)| distance(at, other) <= radius * radius));
    let mut found = Vec::from_iter(nearby.within(at.0, radius));
    expected.sort_by_key(|&(entity, other)| (distance(at, other).to_bits(), entity));
    found.sort_by_key(|&(entity, other)| (distance(at, other).to_bits(), entity));
    assert_eq!(found, expected);
    assert_eq!(nearby.nearest(at.0, radius), expected.first().copied());
    let is_odd = |entity: Entity, _| entity.index() % 2 == 1;
    assert_eq!(nearby.nearest_where(at.0, radius, is_odd), expected.into_iter().find(|&(it, at)| is_odd(it, at)));
}

#[system(scalar)]
fn ask<const NTH: usize>(
    at: &At,
    asker: &Asker,
    teams: Nearby<At, Without<Tag>, Team>,
    all: Query<(Entity, &At, &Team), Without<Tag>>,
    mut asked: Reduce<Total>,
) {
    let Asker(team, radius) = *asker;
    let those = |wanted: fn(Team, Team) -> bool| {
        all.iter().filter(move |(.., theirs)| wanted(**theirs, team)).map(|(entity, at, _)| (entity, *at))
    };
    compare(teams, *at, radius, those(|_, _| true));
    compare(teams.with_key(&team), *at, radius, those(|a, b| a == b));
    compare(teams.without_key(&team), *at, radius, those(|a, b| a != b));
    asked.0 += 1;
}

#[test]
fn searches_by_key_agree_with_a_scan_while_the_world_changes_or_does_not() {
    for seed in seeds(12) {
        let (mut rng, mut world) = (Rng::with_seed(seed), new_world());
        let (teams, count) = ([1, 2, 3, 20, 5000, 2][seed as usize % 6], [1500, 200][seed as usize / 6 % 2]);
        // Half of them crowd on a few spots, which the grid leaves to the tree.
        let place =
            |rng: &mut Rng| At([(); 2].map(|()| if seed % 2 == 0 { rng.f32() * 40.0 } else { f32::from(rng.u8(..3)) }));
        let members = Vec::from_iter((0..count).map(|_| world.spawn((place(&mut rng), Team(rng.u32(..teams))))));
        for radius in [0.0, 1.0, 3.0, 30.0, f32::INFINITY].repeat(2) {
            world.spawn((place(&mut rng), Asker(Team(rng.u32(..=teams.min(30))), radius)));
        }
        let mut schedule = eager(1 + seed as usize % 3).add((ask::<0>, ask::<1>)).build().unwrap();
        for (round, &member) in members[..7].iter().enumerate() {
            tick(&mut schedule, &mut world);
            match round {
                0 => {}
                1 => *world.get_mut::<At>(member).unwrap().bypass_change_detection() = place(&mut rng),
                2 => world.get_mut::<Team>(member).unwrap().0 += 1,
                3 => world.insert(member, Tag).unwrap(),
                4 => _ = world.remove::<Team>(member),
                // The last row comes back with the same slot and values, and another generation.
                _ => {
                    let (last, at, team) = world
                        .query::<(Entity, &At, &Team)>()
                        .iter()
                        .map(|(it, at, team)| (it, *at, *team))
                        .last()
                        .unwrap();
                    world.despawn(last).unwrap();
                    world.spawn((at, team));
                }
            }
        }
        assert_eq!(world.resource::<Total>().0, 2 * 7 * 10);
    }
}

#[test]
fn a_crowd_of_one_key_is_not_asked_about_by_a_search_for_the_others() {
    #[exclusive]
    fn look(teams: Nearby<At, (), Team>, mut asked: ResMut<Total>) {
        let count = |_, _| {
            asked.0 += 1;
            true
        };
        assert_eq!(teams.without_key(&Team(0)).nearest_where([0.0; 2], 1e9, count).unwrap().1, At([1000.0, 0.0]));
    }

    for others in [1, 40_000] {
        let mut world = new_world();
        world.spawn_batch((0..2000).map(|nth| (At([nth as f32 * 1e-3, 0.0]), Team(0))));
        world.spawn_batch((0..others).map(|nth| (At([1000.0 + nth as f32, 0.0]), Team(1 + nth % 5))));
        world.run(look).unwrap();
        assert!(world.resource::<Total>().0 < 40);
    }
}

#[test]
fn a_pair_loop_follows_targets_that_stand_still_and_then_move() {
    #[for_each_pair(Near<At>, within = 1.0, target(With<Team>))]
    fn count<const NTH: usize>(a: &mut A, #[target] b: &B) {
        a.0 += b.0;
    }

    // With many targets for each source the first run sorts only the near ones. Past a megabyte the sources go by cell.
    for (sources, targets) in [(3, 400), (400, 400), (5000, 60_000)] {
        let mut world = new_world();
        let posts =
            Vec::from_iter(world.spawn_batch((0..targets).map(|nth| (At([nth as f32 * 3.0, 0.0]), Team(0), B(1)))));
        let walker = |nth: u32| (At([(nth * 7 % sources) as f32 * 3.0, 0.5]), A(0));
        let walkers = Vec::from_iter((0..sources).map(|nth| world.spawn(walker(nth))));
        walkers.iter().step_by(3).for_each(|&walker| world.insert(walker, Tag).unwrap());
        let mut schedule = eager(2).add((count::<0>, count::<1>)).build().unwrap();
        let mut gain_of_first = |world: &mut World| {
            world.query_mut::<&mut A>().into_iter().for_each(|mut a| a.0 = 0);
            tick(&mut schedule, world);
            assert!(walkers[1..].iter().all(|&walker| world.get::<A>(walker) == Some(&A(2))));
            world.get::<A>(walkers[0]).unwrap().0
        };
        assert_eq!([(); 3].map(|()| gain_of_first(&mut world)), [2; 3]);
        world.get_mut::<B>(posts[0]).unwrap().0 = 5;
        assert_eq!(gain_of_first(&mut world), 10);
        world.get_mut::<At>(walkers[0]).unwrap().0[0] = 900.0;
        assert_eq!(gain_of_first(&mut world), 2);
        world.get_mut::<At>(posts[300]).unwrap().bypass_change_detection().0[1] = 9.0;
        world.get_mut::<At>(posts[0]).unwrap().0[0] = 900.0;
        world.spawn((At([0.0; 2]), Team(0), B(1)));
        assert!(sources > 300 || gain_of_first(&mut world) == 10);
    }
}

#[test]
fn lanes_get_their_own_targets_whatever_the_size_of_those() {
    #[derive(Component, Clone, Copy)]
    struct Bytes<const N: usize>([u8; N]);

    #[for_each_pair(Near<At>, within = 2.0)]
    fn sum<const N: usize>(a: &mut A, #[target] other: &Bytes<N>) {
        a.0 = other.0.iter().fold(a.0, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    }

    fn check<const N: usize>() {
        let [plain, rest @ ..] = [None, Some(Simd::Baseline), Some(Simd::Avx2), Some(Simd::Avx512)].map(|simd| {
            let (mut rng, mut world) = (Rng::with_seed(3), new_world());
            // One corner is so crowded that its lists fill several batches.
            let mut place = |nth: usize| At([(); 2].map(|()| rng.f32() * if nth < 150 { 1.0 } else { 30.0 }));
            world.spawn_batch(
                (0..500).map(|nth| (place(nth), A(0), Bytes::<N>(std::array::from_fn(|at| (nth * 7 + at) as u8)))),
            );
            match simd {
                // The first run of a schedule takes the widest loop.
                Some(simd) => tick(&mut eager(1).max_simd(simd).add(sum::<N>).build().unwrap(), &mut world),
                None => world.run(plain_sum::<N>).unwrap(),
            }
            values(&world)
        });
        assert!(rest.iter().all(|sums| *sums == plain) && plain.iter().filter(|&&sum| sum != 0).count() > 450);
    }

    #[for_each_pair(Near<At>, within = 2.0, scalar)]
    fn plain_sum<const N: usize>(a: &mut A, #[target] other: &Bytes<N>) {
        a.0 = other.0.iter().fold(a.0, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    }

    [check::<1>, check::<8>, check::<11>, check::<24>, check::<29>].into_iter().for_each(|check| check());
}

#[test]
fn the_order_of_targets_on_the_border_of_a_cell_is_the_same_in_every_run() {
    #[for_each_pair(Near<At>, within = 1.0, With<Tag>)]
    fn note(#[target] other: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(other.0);
    }

    // The first run sorts only the near targets, and the second all. A stray point makes the cells wrap.
    let orders = [25.0, 400.0, 1e9].map(|far| {
        let (mut world, mut schedule) = (new_world(), schedule_of(note));
        world.spawn((At([0.0, 0.3]), Tag));
        world
            .spawn_batch([0.5, -1e-15, 0.0, -1e-30, 1e-15].into_iter().zip(0..).map(|(x, nth)| (At([x, 0.3]), A(nth))));
        world.spawn_batch((0..40).map(|nth| (At([if nth % 2 == 0 { far } else { -far }, 0.0]), A(9))));
        [(); 3].map(|()| numbers_seen(&mut schedule, &mut world))
    });
    assert!(orders.as_flattened().iter().all(|order| order.len() == 5 && *order == orders[0][0]), "{orders:?}");
}

#[test]
fn a_search_asks_about_no_point_twice() {
    let mut index = ecs::NearIndex::new();
    index.rebuild((0..10_000).map(|nth| [(nth % 100) as f32, (nth / 100) as f32]));
    let mut asked = vec![0; 10_000];
    let refuse = |position: usize| {
        asked[position] += 1;
        false
    };
    assert_eq!(index.nearest_where([50.0, 50.0], 1e3, refuse), None);
    assert!(asked.iter().all(|&count| count == 1));
}
