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
fn pairs_find_targets_that_moved_however_long_ago_and_over_a_restore() {
    #[derive(Relation, Clone)]
    #[relation(exclusive, on_target_despawn = keep)]
    struct Watches;

    /// A restore leaves its pairs alone, though it moves their targets.
    #[derive(Relation)]
    struct Recalls;

    #[for_each_pair(R)]
    fn note<R: Relation>(seen: &mut B, #[target] target: &A) {
        seen.0 = target.0;
    }

    fn check<R: Relation>(payload: fn() -> R) {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(5));
        let mut schedule = eager(2).add(note::<R>).build().unwrap();
        world.transient::<Recalls>();
        let targets = spawn_numbered(&mut world, MANY);
        let sources: Vec<_> = world.spawn_batch((0..MANY).map(|_| B(0))).collect();
        sources.iter().zip(&targets).for_each(|(&source, &target)| world.relate(source, target, payload()).unwrap());
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for moves in [0, 1, 30, 10_000, 3, 0, 30] {
            for _ in 0..moves {
                let target = targets[rng.usize(..targets.len())];
                match rng.u8(..100) {
                    0 => _ = world.despawn(target).map(|()| world.spawn(A(7))),
                    1..50 => _ = world.insert(target, Tag),
                    _ => _ = world.remove::<Tag>(target),
                }
            }
            if moves == 3 {
                schedule.restore(&mut world, &snapshot).unwrap();
            }
            world.query_mut::<&mut B>().iter_mut().for_each(|mut seen| seen.0 = u32::MAX);
            tick(&mut schedule, &mut world);
            for &source in &sources {
                let target = world.pairs::<R>().targets(source).find_map(|(target, _)| world.get::<A>(target));
                assert_eq!(world.get::<B>(source).unwrap().0, target.map_or(u32::MAX, |target| target.0));
            }
        }
    }
    check(|| Watches);
    check(|| Recalls);
    check(|| Likes(0));
}
