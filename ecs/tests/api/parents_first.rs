//! The order of a `parents_first` loop, as the world changes and on any threads.

use crate::support::*;
use ecs::prelude::*;

#[derive(Relation, Clone, Default)]
#[relation(acyclic)]
struct Follows;

#[derive(Relation, Clone, Default)]
#[relation(exclusive, acyclic, on_target_despawn = keep)]
struct Mourns;

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Chosen;

#[derive(Component, Clone, Copy, PartialEq, Debug)]
#[component(split)]
struct Depth(u32);

#[derive(Event, Clone)]
struct Visit(Entity);

#[for_each_pair(R, parents_first, parallel, F)]
fn measure<R: Relation, F: ecs::QueryFilter>(
    me: Entity,
    depth: &mut Depth,
    #[target] parent: &Depth,
    mut visits: EventWriter<Visit>,
) {
    depth.0 = depth.0.max(parent.0 + 1);
    visits.write(Visit(me));
}

#[exclusive]
fn report(visits: EventReader<Visit>, mut seen: ResMut<Seen<Entity>>) {
    seen.0 = visits.read().map(|visit| visit.0).collect();
}

/// Ticks from depths of 0, checks them, and returns the order of the calls.
fn measured<R: Relation, F: ecs::UntrackedFilter>(schedule: &mut Schedule, world: &mut World) -> Vec<Entity> {
    world.query_mut::<&mut Depth>().iter_mut().for_each(|mut depth| depth.0 = 0);
    let order = entities_seen(schedule, world);
    let mut calls = 0;
    for (source, depth) in world.query_filtered::<(Entity, &Depth), F>() {
        let parents = world.pairs::<R>().targets(source).filter_map(|(target, _)| world.get::<Depth>(target));
        assert_eq!(depth.0, parents.inspect(|_| calls += 1).map(|parent| parent.0 + 1).max().unwrap_or(0));
    }
    assert_eq!(order.len(), calls);
    order
}

/// One schedule on threads lives through all changes, and must agree with a new one on one thread.
fn check_under_changes<R: Relation + Default, F: ecs::UntrackedFilter + 'static>(seed: u64) {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(seed));
    world.insert_resource(Seen::<Entity>(Vec::new()));
    world.transient::<Seen<Entity>>();
    let mut schedule = eager(3).add((measure::<R, F>, report)).build().unwrap();
    let mut entities: Vec<_> = world.spawn_batch((0..3500).map(|_| (Depth(0), Chosen))).collect();
    for at in (1..entities.len()).filter(|at| at % 7 != 0) {
        let parent = if rng.u8(..8) == 0 { rng.usize(..at) } else { rng.usize(at.saturating_sub(3)..at) };
        world.relate(entities[at], entities[parent / 2 * 2], R::default()).unwrap();
    }
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for (round, changes) in [0, 1, 1, 2, 5, 1, 40, 1, 3, 1200, 1, 2, 9, 1].into_iter().enumerate() {
        for _ in 0..changes {
            let [entity, other] = [(); 2].map(|()| entities[rng.usize(..entities.len())]);
            let parent = world.pairs::<R>().targets(entity).next().map_or(other, |(parent, _)| parent);
            match rng.u8(..9) {
                // A cascade would soon empty the world.
                0 if world.pairs::<R>().descendants(entity).count() < 20 => _ = world.despawn(entity),
                0 | 1 => entities.push(world.spawn((Depth(0), Chosen))),
                2 => _ = world.unrelate::<R>(entity, parent),
                3 => _ = world.insert(entity, Tag),
                4 => _ = world.remove::<Depth>(entity),
                5 => _ = world.remove::<Chosen>(entity),
                6 => _ = world.relate(other, entities[entities.len() - 1], R::default()),
                _ => _ = world.relate(entity, other, R::default()),
            }
        }
        if round == 10 {
            schedule.restore(&mut world, &snapshot).unwrap();
        }
        let order = measured::<R, F>(&mut schedule, &mut world);
        let mut fresh = schedule_of((measure::<R, F>, report));
        // A new reader starts at the oldest event, and the first schedule must skip those of the second.
        assert!(entities_seen(&mut fresh, &mut world).ends_with(&order), "round {round}");
        drop(fresh);
        tick(&mut schedule, &mut world);
    }
}

#[test]
fn a_source_follows_all_its_targets_in_an_order_that_depends_only_on_the_present_world() {
    check_under_changes::<ChildOf, ()>(1);
    check_under_changes::<ChildOf, With<Chosen>>(2);
    check_under_changes::<Follows, Without<Tag>>(3);
    check_under_changes::<Mourns, ()>(4);
}

#[test]
fn levels_that_fill_their_chunks_give_the_same_on_any_loop_and_mark_only_what_changes() {
    #[for_each_pair(ChildOf, parents_first)]
    fn inherit(mut own: Mut<A>, #[target] parent: Option<&A>) {
        own.set_if_neq(A(parent.map_or(0, |parent| parent.0) + 1));
    }

    const WIDTH: usize = 2048;
    let (mut world, mut schedule) = (new_world(), eager(3).add((inherit, watch)).build().unwrap());
    // The deepest come first, and each level lies in reverse order to the one above.
    let entities = spawn_numbered(&mut world, 4 * WIDTH as u32);
    let parent_of = |at: usize| (at / WIDTH + 1) * WIDTH + (WIDTH - 1 - at % WIDTH);
    (0..3 * WIDTH).for_each(|at| world.relate(entities[at], entities[parent_of(at)], ChildOf).unwrap());
    tick(&mut schedule, &mut world);
    take_seen::<Entity>(&mut world);
    // Each loop has its turn within so many ticks.
    for leaf in 0..20 {
        let line: Vec<_> = std::iter::successors(Some(leaf), |&at| Some(parent_of(at))).take(4).collect();
        world.get_mut::<A>(entities[line[3]]).unwrap().0 += 100;
        assert!(entities_seen(&mut schedule, &mut world).into_iter().eq(line.iter().map(|&at| entities[at])));
        let values = values(&world);
        assert!((0..3 * WIDTH).all(|at| values[at] == values[parent_of(at)] + 1));
    }
    assert!(!cfg!(feature = "threads") || schedule.explain().systems[0].threaded_runs > 0);
}

#[test]
fn a_change_filter_picks_the_sources_and_they_keep_their_order() {
    #[for_each_pair(ChildOf, parents_first, Changed<B>)]
    fn inherit(own: &mut A, #[target] parent: &A) {
        own.0 = parent.0 + 1;
    }

    let (mut world, mut schedule) = (World::new(), eager(2).add(inherit).build().unwrap());
    let chain: Vec<_> = world.spawn_batch((0..MANY).map(|_| (A(0), B(0)))).collect();
    chain.array_windows().for_each(|&[child, parent]| world.relate(child, parent, ChildOf).unwrap());
    tick(&mut schedule, &mut world);
    assert!(values(&world).into_iter().eq((0..MANY).rev()));
    for changed in [1000..1050, 1020..2100, 5..6] {
        world.query_mut::<&mut A>().iter_mut().for_each(|mut depth| depth.0 = 0);
        chain[changed.clone()].iter().for_each(|&entity| world.get_mut::<B>(entity).unwrap().0 += 1);
        tick(&mut schedule, &mut world);
        let expected = (0..MANY as usize).map(|at| if changed.contains(&at) { (changed.end - at) as u32 } else { 0 });
        assert!(values(&world).into_iter().eq(expected));
    }
}
