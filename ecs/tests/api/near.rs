//! `Near`, `Nearby` and their index, against brute force.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Near, NearIndex, Nearby, Point, Random, TickError};
use fastrand::Rng;

#[derive(Component, Clone, Copy, PartialEq, Debug)]
struct Flat([f32; 2]);

#[derive(Component, Clone, Copy, PartialEq, Debug)]
#[component(split)]
struct Solid([f32; 3]);

impl Point for Flat {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0
    }
}

impl Point for Solid {
    type Coords = [f32; 3];
    fn coords(&self) -> [f32; 3] {
        self.0
    }
}

#[derive(Resource)]
struct Reach(f32);

/// A hash of the neighbours that depends on their order, and one that does not.
#[derive(Component, Clone, Copy, PartialEq, Default, Debug)]
struct Met(u32, u32);

impl Met {
    fn note(&mut self, other: u32) {
        *self = Self(self.0.wrapping_mul(31).wrapping_add(other), self.1.wrapping_add(other.wrapping_mul(other | 1)));
    }
}

#[derive(Event, Clone, Copy, PartialEq, Debug)]
struct Pair(Entity, Entity);

#[for_each_pair(Near<P>, within = |reach: &Reach| reach.0, target(Without<Tag>))]
fn meet<P: Point>(met: &mut Met, #[target] other: &A, #[target] bonus: Option<&B>) {
    met.note(other.0 + bonus.map_or(0, |bonus| bonus.0));
}

#[for_each_pair(Near<P>, within = |reach: &Reach| reach.0, With<Met>, target(Without<Tag>))]
fn report<P: Point>(source: Entity, #[target] target: Entity, mut pairs: EventWriter<Pair>) {
    pairs.write(Pair(source, target));
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
}

/// Points of one of the awkward kinds, and a radius.
fn scatter(rng: &mut Rng) -> (Vec<[f32; 3]>, f32) {
    let unit = *rng.choice(&[1.0, 1.0, 0.1, 3.7, 1e-25, 1e-41, 1e12, 1e30]).unwrap();
    let origin = *rng.choice(&[0.0, 0.0, -5.0, 1e7, -3e9]).unwrap();
    let (kind, side) = (rng.u8(0..5), rng.i32(1..12));
    let point = |_| {
        let mut lattice = || rng.i32(-side..=side) as f32;
        let [x, y, z] = [lattice(), lattice(), lattice()];
        let point = match kind {
            // On the borders of cells, and exactly a radius apart.
            0 => [x, y, z * 0.5],
            1 => [x * 7.0 + y * 0.3, 0.0, 0.0],
            2 => [x, y, z].map(|at| (at * 0.2).round() * 1000.0 + rng.f32()),
            3 => [x, y, z].map(|at| if rng.bool() { at.next_up() } else { at.next_down() }),
            _ => [x, y, z].map(|at| at + rng.f32()),
        };
        let mut point = point.map(|at| (at + origin) * unit);
        if rng.u8(..40) == 0 {
            point[rng.usize(..2)] = *rng.choice(&[1e9, f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, -0.0]).unwrap();
        }
        point
    };
    let points = (0..[0, 1, 40, 300, 300][side as usize % 5]).map(point).collect();
    (points, unit * rng.choice([0.0, 1.0, 1.0, 1.0, 2.0, 5.0, 1e6, f32::INFINITY]).unwrap())
}

fn populate<P: Point>(points: &[P], radius: f32, seed: u64) -> World {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
    let (sources, hidden) = [(100, 0), (100, 0), (60, 30), (3, 0), (100, 97)][rng.usize(..5)];
    for (&point, number) in points.iter().zip(0..) {
        let entity = world.spawn((point, A(number)));
        (rng.u8(..100) < sources).then(|| world.insert(entity, Met::default()));
        (rng.u8(..100) < hidden).then(|| world.insert(entity, Tag));
        rng.bool().then(|| world.insert(entity, B(1000)));
    }
    world.insert_resource(Reach(radius));
    world
}

fn check_pairs<P: Point>(points: &[P], radius: f32, seed: u64) {
    let mut world = populate(points, radius, seed);
    let place = |world: &World, entity| world.get::<P>(entity).unwrap().coords();
    let is_near =
        |a: &[f32], b: &[f32]| a.iter().chain(b).all(|at| at.is_finite()) && distance(a, b) <= radius * radius;
    let targets: Vec<_> =
        world.query_filtered::<Entity, Without<Tag>>().iter().map(|it| (it, place(&world, it))).collect();
    let sources: Vec<_> = world.query_filtered::<Entity, With<Met>>().iter().collect();

    eager(3).add(report::<P>).build().unwrap().tick(&mut world, DT).unwrap();
    let (reported, mut expected): (Vec<Pair>, Vec<Met>) = (world.events().copied().collect(), Vec::new());
    let mut rest = &reported[..];
    for &source in &sources {
        let at = place(&world, source);
        let near = targets.iter().filter(|(target, other)| *target != source && is_near(at.as_ref(), other.as_ref()));
        let mut near: Vec<_> = near.map(|&(target, _)| target).collect();
        let own = rest.split_off(..rest.iter().take_while(|pair| pair.0 == source).count()).unwrap();
        let (mut found, met): (Vec<_>, _) =
            (own.iter().map(|pair| pair.1).collect(), expected.push_mut(Met::default()));
        found.iter().for_each(|&it| met.note(world.get::<A>(it).unwrap().0 + world.get::<B>(it).map_or(0, |b| b.0)));
        found.sort();
        near.sort();
        assert_eq!(found, near, "seed {seed}, radius {radius}, source {source}");
    }
    assert_eq!(rest, []);

    // The first runs of a schedule try each of its loops, which must all meet the targets in that order.
    let mut schedule = eager(1 + seed as usize % 2 * 2).add(meet::<P>).build().unwrap();
    for _ in 0..if seed.is_multiple_of(4) { CONTEST } else { 1 } {
        world.query_mut::<&mut Met>().into_iter().for_each(|mut met| *met = Met::default());
        tick(&mut schedule, &mut world);
        assert!(world.query::<&Met>().iter().eq(&expected), "seed {seed}");
        assert_eq!(schedule.explain().systems[0].visited, reported.len());
    }
}

#[test]
fn every_loop_visits_the_pairs_of_brute_force_in_one_order() {
    for seed in seeds(60) {
        let (points, radius) = scatter(&mut Rng::with_seed(seed));
        check_pairs(&points.iter().map(|&[x, y, _]| Flat([x, y])).collect::<Vec<_>>(), radius, seed);
        check_pairs(&points.into_iter().map(Solid).collect::<Vec<_>>(), radius, seed);
    }
}

fn check_index<C: ecs::Coords>(points: &[C], radius: f32) {
    let mut index = NearIndex::new();
    index.rebuild(points.iter().copied());
    let is_finite = |point: &C| point.as_ref().iter().all(|at| at.is_finite());
    for (asker, place) in points.iter().enumerate().step_by(5) {
        let far = |at: usize| distance(place.as_ref(), points[at].as_ref());
        let near =
            (0..points.len()).filter(|&at| is_finite(place) && is_finite(&points[at]) && far(at) <= radius * radius);
        let (mut found, mut listed) = (index.within(*place, radius).collect::<Vec<_>>(), vec![7]);
        index.list_within(*place, radius, &mut listed);
        assert!(listed.iter().map(|&position| position as usize).eq([7].into_iter().chain(found.iter().copied())));
        found.sort_unstable();
        assert_eq!(found, near.clone().collect::<Vec<_>>());
        let nearest = near.filter(|&at| at != asker).min_by(|&a, &b| far(a).total_cmp(&far(b)));
        assert_eq!(index.nearest_where(*place, radius, |at| at != asker), nearest);
    }
}

#[test]
fn the_index_agrees_with_brute_force() {
    for seed in seeds(150) {
        let (points, radius) = scatter(&mut Rng::with_seed(seed));
        check_index(&points, radius);
        check_index(&points.iter().map(|&[x, y, _]| [x, y]).collect::<Vec<_>>(), radius);
    }
}

/// Each is within 1 of the one before and the one after.
fn row_of(world: &mut World, count: u32) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|at| (Flat([at as f32, 0.0]), A(at)))).collect()
}

#[test]
fn a_loop_sees_its_targets_as_the_run_began_and_marks_only_sources_with_a_pair() {
    #[for_each_pair(Near<Flat>, within = 1.0, parallel)]
    fn spread(at: &mut Flat, a: &mut A, #[target] other: &A, #[target] is_tagged: Has<Tag>, step: Res<Total>) {
        at.0[0] *= 100.0;
        a.0 += other.0 + if *is_tagged { step.0 } else { 0 };
    }
    for builder in every_setting() {
        let mut world = new_world();
        let row = row_of(&mut world, MANY);
        world.spawn((Flat([-5.0, 0.0]), A(0)));
        world.insert(row[MANY as usize - 1], Tag).unwrap();
        world.insert_resource(Total(7));
        let mut schedule = builder.add((spread.run_if(is_open), watch)).build().unwrap();
        world.insert_resource(Gate(false));
        entities_seen(&mut schedule, &mut world);
        world.insert_resource(Gate(true));
        assert_eq!(entities_seen(&mut schedule, &mut world), row);
        let sum = |at: u32| world.get::<A>(row[at as usize]).unwrap().0;
        assert!((1..MANY - 2).all(|at| sum(at) == 3 * at));
        assert_eq!([sum(0), sum(MANY - 2)], [1, 3 * (MANY - 2) + 7]);
    }
}

#[test]
fn lanes_keep_flags_options_and_random_numbers_apart() {
    macro_rules! twins {
        ($($name:ident $($option:ident)?;)*) => {$(
            mod $name {
                use super::*;
                #[for_each_pair(Near<Flat>, within = 1.0 $(, $option)?)]
                pub fn jostle(me: Entity, mut a: Mut<A>, b: Option<&mut B>, tag: Has<Tag>, #[target] other: Entity) {
                    if other.index() % 3 == 0 && !tag {
                        a.0 += me.index();
                    }
                    b.into_iter().for_each(|b| b.0 += 1);
                }
            }
        )*};
    }
    twins!(lanes; plain scalar;);
    #[for_each_pair(Near<Flat>, within = 1.0)]
    fn draw(met: &mut Met, mut random: Random) {
        met.note(random.u32());
    }
    let run = |builder: ecs::ScheduleBuilder| {
        let mut world = new_world();
        for (entity, at) in row_of(&mut world, 700).into_iter().zip(0..) {
            world.insert(entity, Met::default()).unwrap();
            (at % 2 == 0).then(|| world.insert(entity, B(0)));
            (at % 5 == 0).then(|| world.insert(entity, Tag));
        }
        let mut schedule = builder.add((draw, watch)).build().unwrap();
        let seen: Vec<_> = (0..3).map(|_| entities_seen(&mut schedule, &mut world)).collect();
        let rows = world.query::<(&A, Option<&B>, &Met)>().iter().map(|(a, b, met)| (*a, b.copied(), *met));
        (seen, rows.collect::<Vec<_>>())
    };
    let expected = run(eager(1).max_simd(Simd::Baseline).add(plain::jostle));
    assert!((300..400).contains(&expected.0[2].len()));
    assert_eq!(run(eager(3).add(lanes::jostle)), expected);
}

#[test]
fn a_panic_loses_no_write() {
    #[for_each_pair(Near<Flat>, within = 1.0)]
    fn count(a: &A, met: &mut Met) {
        met.0 += 1;
        assert!(a.0 != 20, "planted");
    }
    let mut world = new_world();
    let row = row_of(&mut world, 40);
    row.iter().for_each(|&entity| world.insert(entity, Met::default()).unwrap());
    assert_eq!(panic_message(|| tick(&mut schedule_of(count), &mut world)), "planted");
    assert_eq!(world.get::<Met>(row[20]).unwrap().0, 1);
    assert!(world.query::<&Met>().iter().all(|met| met.0 <= 2));
}

#[test]
fn commands_come_in_the_order_of_the_sources() {
    #[for_each_pair(Near<Flat>, within = 1.0)]
    fn breed(a: &A, #[target] other: &A, mut commands: Commands) {
        let child = commands.spawn(());
        commands.insert(child, B(a.0 + other.0));
    }
    for builder in every_setting() {
        let mut world = new_world();
        row_of(&mut world, MANY);
        tick(&mut builder.add(breed).build().unwrap(), &mut world);
        let sums = (0..MANY - 1).flat_map(|at| [2 * at + 1; 2]);
        assert!(world.query::<&B>().iter().map(|b| b.0).eq(sums));
    }
}

#[test]
fn nearby_answers_as_the_run_began_and_a_tie_goes_to_the_lowest_id() {
    #[system(parallel)]
    fn leap(me: Entity, at: &mut Flat, a: &mut A, others: Nearby<Flat, Without<Tag>>) {
        let (_, nearest) = others.nearest_where(at.0, 5.0, |other, _| other != me).unwrap();
        assert_eq!(others.nearest(at.0, 0.0).is_some(), a.0 != 3);
        a.0 = others.within(at.0, 2.0).count() as u32;
        *at = nearest;
    }
    for builder in every_setting() {
        let mut world = new_world();
        let row = row_of(&mut world, MANY);
        // This also moves the last row before those with lower ids.
        world.insert(row[3], Tag).unwrap();
        tick(&mut builder.add(leap).build().unwrap(), &mut world);
        let found = |at: usize| (world.get::<Flat>(row[at]).unwrap().0[0], world.get::<A>(row[at]).unwrap().0);
        assert_eq!([0, 3, 4, 2498].map(found), [(1.0, 3), (2.0, 4), (5.0, 4), (2497.0, 4)]);
    }
}

#[test]
fn a_bad_radius_fails_the_tick_and_names_the_system() {
    #[system]
    fn look(at: &Flat, reach: Res<Reach>, others: Nearby<Flat>) {
        assert!(others.nearest(at.0, reach.0).is_none());
    }
    for radius in [-1.0, f32::NAN] {
        for (system, name) in [(meet::<Flat>.into_systems(), "`meet<Flat>`"), (look.into_systems(), "`look`")] {
            let mut world = new_world();
            row_of(&mut world, 3);
            world.insert_resource(Reach(radius));
            let error = eager(3).add((system, increment)).build().unwrap().tick(&mut world, DT).unwrap_err();
            assert!(matches!(error, TickError::Radius { .. }));
            assert_mentions(error, &[name, &radius.to_string()]);
            assert_eq!(values(&world), [0, 1, 2]);
        }
    }
    assert_mentions(World::new().run(meet::<Flat>).unwrap_err(), &["`meet<Flat>`", "`Reach`"]);
}

#[test]
fn an_exclusive_relation_gives_the_same_in_every_loop() {
    #[derive(Relation)]
    #[relation(exclusive)]
    struct Follows(u32);

    #[for_each_pair(Follows, target(Without<Tag>))]
    fn follow(
        a: &mut A,
        #[target] other: &B,
        #[target] at: &Solid,
        #[pair] by: &Follows,
        mut pings: EventWriter<Ping>,
    ) {
        a.0 += other.0 + by.0 + at.0[2] as u32;
        if other.0.is_multiple_of(2) {
            pings.write(Ping(other.0));
        }
    }
    let mut world = new_world();
    let followers = spawn_numbered(&mut world, MANY);
    let has_pair = |at: &u32| !at.is_multiple_of(3) && !at.is_multiple_of(7);
    for at in (0..MANY).filter(|at| !at.is_multiple_of(3)) {
        let leader = world.spawn((B(at), Solid([0.0, 0.0, 5.0])));
        at.is_multiple_of(7).then(|| world.insert(leader, Tag));
        world.relate(followers[at as usize], leader, Follows(2)).unwrap();
    }
    let mut schedule = eager(1).add((follow, hear, watch)).build().unwrap();
    for round in 1..=CONTEST {
        assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq((0..MANY).step_by(2).filter(has_pair)));
        assert!(values(&world).into_iter().eq((0..MANY).map(|at| at + round * (at + 7) * u32::from(has_pair(&at)))));
        let changed = take_seen::<Entity>(&mut world).len();
        assert_eq!(changed, (0..MANY).filter(|at| round == 1 || has_pair(at)).count());
    }
    assert!(schedule.explain().systems[0].variant.is_some());
}
