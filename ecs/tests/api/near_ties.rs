//! A search for the nearest looks at few points, also when many are equally near.

use crate::support::{Total, new_world, seeds};
use ecs::prelude::*;
use ecs::{NearIndex, Nearby, Point};

const CROWD: usize = 2000;
/// The most points that a search may ask about, on average.
const FEW: usize = 40;

#[derive(Component, Clone, Copy)]
struct At([f32; 3]);

impl Point for At {
    type Coords = [f32; 3];
    fn coords(&self) -> [f32; 3] {
        self.0
    }
}

#[derive(Component)]
struct Closest(Option<Entity>);

#[system(scalar)]
fn find_closest(me: Entity, at: &At, closest: &mut Closest, others: Nearby<At>, mut asked: ResMut<Total>) {
    let is_other = |other: Entity, _: At| {
        asked.0 += 1;
        other != me
    };
    closest.0 = others.nearest_where(at.0, f32::INFINITY, is_other).map(|(other, _)| other);
}

#[test]
fn a_crowd_at_one_spawn_point_finds_the_lowest_id_among_few_candidates() {
    let mut world = new_world();
    // Reused slots and removals put the rows out of the order of the ids.
    let mut earlier: Vec<Entity> = world.spawn_batch((0..CROWD).map(|_| At([0.0; 3]))).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut earlier);
    earlier[..CROWD / 2].iter().for_each(|&entity| world.despawn(entity).unwrap());
    earlier[CROWD / 2..].iter().for_each(|&entity| _ = world.remove::<At>(entity));
    let mut crowd: Vec<Entity> = (0..CROWD).map(|_| world.spawn((At([1.0, 2.0, 3.0]), Closest(None)))).collect();
    world.run(find_closest).unwrap();
    crowd.sort();
    for &me in &crowd {
        assert_eq!(world.get::<Closest>(me).unwrap().0, Some(crowd[usize::from(me == crowd[0])]));
    }
    assert!((world.resource::<Total>().0 as usize) < CROWD * FEW);
}

#[test]
fn an_index_asks_about_few_of_the_points_that_tie() {
    type NthPoint = fn(f32) -> [f32; 2];
    let crowds: [(NthPoint, [f32; 2]); _] = [
        (|_| [5.0, 5.0], [5.0, 5.0]),
        (|_| [5.0, 5.0], [9.0, 0.0]),
        (|nth| [if nth % 2.0 == 0.0 { 1.0 } else { -1.0 }, 0.0], [0.0, 7.0]),
        (|nth| [if nth % 2.0 == 0.0 { 0.0 } else { -0.0 }, 0.0], [0.0, 0.0]),
        // These are apart, but their squared distances round to one number, to zero and to infinity.
        (|nth| [nth * -1e-9, 0.0], [1000.0, 0.0]),
        (|nth| [nth * -1e-30, 0.0], [0.0, 0.0]),
        (|nth| [-nth, 0.0], [0.0, 1e30]),
    ];
    let mut index = NearIndex::new();
    for (number, (point, place)) in crowds.into_iter().enumerate() {
        index.rebuild((0..CROWD).map(|nth| point(nth as f32)));
        let mut asked = 0;
        let accept = |position: usize| {
            asked += 1;
            position >= 3
        };
        assert_eq!(index.nearest_where(place, f32::INFINITY, accept), Some(3), "crowd {number}");
        assert!(asked < FEW, "crowd {number}: {asked} were asked");
        assert_eq!(index.within(place, f32::INFINITY).count(), CROWD);
    }
}

#[test]
fn searches_among_heaps_of_points_agree_with_a_scan() {
    for seed in seeds(20) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut ranks = Vec::from_iter(0..300_u32);
        random.shuffle(&mut ranks);
        let points = Vec::from_iter(ranks.iter().map(|_| [(); 2].map(|()| f32::from(random.u8(..3)))));
        let mut index = NearIndex::new();
        index.rebuild(points.iter().copied());
        for _ in 0..20 {
            let (place, divisor) = ([(); 2].map(|()| f32::from(random.u8(..6)) / 2.0), random.usize(1..60));
            let accepts = |position: usize| position % divisor == divisor - 1;
            let distance = |at: usize| (points[at][0] - place[0]).powi(2) + (points[at][1] - place[1]).powi(2);
            let scan = |rank: &dyn Fn(usize) -> u32| {
                let in_reach = (0..points.len()).filter(|&at| accepts(at) && distance(at) <= 1.0);
                in_reach.min_by_key(|&at| (distance(at).to_bits(), rank(at)))
            };
            assert_eq!(index.nearest_where(place, 1.0, accepts), scan(&|at| at as u32));
            assert_eq!(index.nearest_by(place, 1.0, |at| accepts(at).then_some(ranks[at])), scan(&|at| ranks[at]));
        }
    }
}
