//! What `#[for_each_pair]` visits, and in what order.

use crate::support::*;
use ecs::prelude::*;

#[for_each_pair(Likes)]
fn list(_own: &A, #[target] _other: &A, #[pair] likes: &Likes, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(likes.0);
}

#[test]
fn sources_go_by_row_and_their_targets_by_insertion() {
    // Among many rows, few sources are found by another way than a scan.
    for rows in [3, MANY] {
        let (mut world, mut schedule) = (new_world(), schedule_of(list));
        let [a, b, c] = spawn_numbered(&mut world, rows)[..3] else { unreachable!() };
        for (source, target, place) in [(c, a, 3), (a, c, 0), (b, a, 2), (a, b, 1)] {
            world.relate(source, target, Likes(place)).unwrap();
        }
        assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1, 2, 3]);
        assert_eq!(schedule.explain().systems[0].visited, 4);
    }
}

#[test]
fn a_pair_counts_while_both_ends_have_what_is_asked_for() {
    let (mut world, mut schedule) = (new_world(), schedule_of(list));
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    let [source, target] = spawn_array(&mut world);
    world.relate(source, target, Likes(1)).unwrap();
    for end in [source, target] {
        world.remove::<A>(end);
        assert_eq!(numbers_seen(&mut schedule, &mut world), []);
        world.insert(end, (A(0), Tag)).unwrap();
        assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    }
    world.unrelate::<Likes>(source, target);
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
}

#[test]
fn each_end_has_its_own_filters() {
    #[for_each_pair(Likes, Changed<A>, target(Without<Tag>, SourceOf<ChildOf>))]
    fn picky(#[pair] likes: &Likes, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(likes.0);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(picky));
    let [fan, child, tagged_child, orphan] = spawn_array(&mut world);
    world.insert(tagged_child, Tag).unwrap();
    [child, tagged_child].into_iter().for_each(|child| world.relate(child, fan, ChildOf).unwrap());
    for (target, number) in [(child, 1), (tagged_child, 2), (orphan, 3)] {
        world.relate(fan, target, Likes(number)).unwrap();
    }
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    world.insert(fan, A(9)).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
}

#[test]
fn a_target_offers_its_id_and_optional_components() {
    #[for_each_pair(Likes)]
    fn describe(
        source: Entity,
        #[target] target: Entity,
        #[target] b: Option<&B>,
        #[target] tagged: Has<Tag>,
        pairs: PairReader<Likes>,
        mut seen: ResMut<Seen<u32>>,
    ) {
        seen.0.push(pairs.get(source, target).unwrap().0 + b.map_or(0, |b| b.0) + 100 * u32::from(*tagged));
    }

    let mut world = new_world();
    let fan = world.spawn(());
    for (idol, number) in [(world.spawn(()), 1), (world.spawn((B(20), Tag)), 2)] {
        world.relate(fan, idol, Likes(number)).unwrap();
    }
    assert_eq!(numbers_seen(&mut schedule_of(describe), &mut world), [1, 122]);
}

#[test]
fn a_write_to_either_end_is_seen_by_the_next_pair() {
    #[for_each_pair(Likes)]
    fn give_half(giver: &mut A, #[target] taker: &mut A) {
        taker.0 += giver.0 / 2;
        giver.0 -= giver.0 / 2;
    }

    let mut world = World::new();
    let [a, b, c] = [64, 0, 0].map(|amount| world.spawn(A(amount)));
    for (source, target) in [(a, b), (a, c), (b, c), (c, a)] {
        world.relate(source, target, Likes(0)).unwrap();
    }
    tick(&mut eager(4).add(give_half).build().unwrap(), &mut world);
    assert_eq!(values(&world), [32, 16, 16]);
}

#[test]
fn a_loop_that_writes_only_sources_and_payloads_runs_on_threads() {
    #[for_each_pair(Likes, parallel)]
    fn gather(sum: &mut B, #[target] idol: &A, #[pair] likes: &mut Likes) {
        sum.0 += idol.0;
        likes.0 += 1;
    }

    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..MANY).map(|at| (A(at), B(0)))).collect();
    let idols = |at: u32| [(at + 1) % MANY, (at + 1200) % MANY];
    for (&fan, at) in entities.iter().zip(0..) {
        idols(at).into_iter().for_each(|idol| world.relate(fan, entities[idol as usize], Likes(idol)).unwrap());
    }
    let mut schedule = eager(4).add(gather).build().unwrap();
    tick(&mut schedule, &mut world);

    assert_eq!(schedule.explain().systems[0].threaded_runs, u64::from(cfg!(feature = "threads")));
    for (&fan, at) in entities.iter().zip(0..) {
        assert_eq!(world.get::<B>(fan), Some(&B(idols(at).iter().sum())));
        assert!(world.pairs::<Likes>().targets(fan).map(|(_, likes)| likes.0 - 1).eq(idols(at)));
    }
}

#[test]
fn a_self_pair_is_visited_when_its_ends_take_different_components() {
    #[derive(Relation)]
    #[relation(reflexive)]
    struct Feeds;

    #[for_each_pair(Feeds)]
    fn feed(a: &A, #[target] b: &mut B) {
        b.0 += a.0;
    }

    let mut world = World::new();
    let entity = world.spawn((A(2), B(3)));
    world.relate(entity, entity, Feeds).unwrap();
    world.run(feed).unwrap();
    assert_eq!(world.get::<B>(entity), Some(&B(5)));
}

#[test]
fn parents_first_visits_a_source_after_all_its_targets() {
    #[derive(Relation)]
    #[relation(acyclic)]
    struct Follows;

    #[for_each_pair(Follows, parents_first)]
    fn measure_depth(depth: &mut A, #[target] leader: &A) {
        depth.0 = depth.0.max(leader.0 + 1);
    }

    let mut rng = fastrand::Rng::with_seed(2);
    let (mut world, mut schedule) = (World::new(), eager(4).add(measure_depth).build().unwrap());
    let mut entities = spawn_numbered(&mut world, 1500);
    entities.iter().step_by(3).for_each(|&entity| world.insert(entity, Tag).unwrap());
    rng.shuffle(&mut entities);
    // Leaders come earlier in `entities`, whose order has nothing to do with the rows.
    let mut leaders = vec![Vec::new(); entities.len()];
    for new_pairs in [20, 2000, 20] {
        for _ in 0..new_pairs {
            let follower = rng.usize(1..entities.len());
            let leader = rng.usize(follower.saturating_sub(20)..follower);
            world.relate(entities[follower], entities[leader], Follows).unwrap();
            leaders[follower].push(leader);
        }
        world.query_mut::<&mut A>().iter_mut().for_each(|mut depth| depth.0 = 0);
        tick(&mut schedule, &mut world);

        let mut depths: Vec<u32> = Vec::new();
        leaders.iter().for_each(|leaders| depths.push(leaders.iter().map(|&at| depths[at] + 1).max().unwrap_or(0)));
        assert!(entities.iter().map(|&entity| world.get::<A>(entity).unwrap().0).eq(depths));
    }
}
