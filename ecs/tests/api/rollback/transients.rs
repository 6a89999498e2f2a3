//! After a restore, transient state and the other schedules follow the world, and nothing else changes.

use crate::support::*;
use ecs::inspect::KeptTransients;
use ecs::prelude::*;
use ecs::{Snapshot, State};

#[derive(Component, Default, PartialEq, Debug)]
#[component(transient)]
struct Sprite(u32);

#[derive(Resource, Default)]
#[resource(transient)]
struct Index(Vec<(Entity, u32)>);

#[derive(Resource, Default, Clone)]
struct Mass(u32);

fn start() -> (World, Schedule) {
    (World::new(), eager(1).build().unwrap())
}

#[test]
fn a_revived_entity_gets_its_required_transient_and_a_survivor_stays_without() {
    #[derive(Component, Clone)]
    #[require(Sprite)]
    struct Enemy;
    let (mut world, mut schedule) = start();
    let [revived, hidden, kept] = [(); 3].map(|()| world.spawn((Enemy, Sprite(7))));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.despawn(revived).unwrap();
    world.remove::<Sprite>(hidden);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!([revived, hidden, kept].map(|it| world.get::<Sprite>(it)), [Some(&Sprite(0)), None, Some(&Sprite(7))]);
}

#[test]
fn the_commands_of_on_discard_leave_the_restored_world_alone() {
    let (mut world, mut schedule) = start();
    world.on_discard::<Sprite>(|hook, _, _| _ = hook.commands().spawn((Tag, Sprite(1))));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.spawn(Sprite(0));
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!((world.len(), world.query::<&Sprite>().count()), (0, 0));
}

#[test]
fn hooks_hear_of_just_the_values_that_differ_and_change_only_what_is_transient() {
    let (mut world, mut schedule) = start();
    world.init_resource::<Index>();
    world.init_resource::<Mass>();
    world.on_insert::<A>(|hook, entity, a| {
        hook.resource_mut::<Index>().0.push((entity, a.0));
        hook.resource_mut::<Mass>().0 += a.0;
        hook.commands().insert(entity, Sprite(a.0));
        hook.commands().spawn(Tag);
    });
    world.on_discard::<A>(|hook, entity, _| hook.resource_mut::<Index>().0.retain(|it| it.0 != entity));
    let [dies, overwritten, stays] = [1, 2, 3].map(|it| world.spawn(A(it)));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.despawn(dies).unwrap();
    world.insert(overwritten, A(20)).unwrap();
    world.insert(stays, Sprite(30)).unwrap();
    world.spawn(A(4));
    for _ in 0..2 {
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(world.resource::<Index>().0, [(stays, 3), (dies, 1), (overwritten, 2)]);
        assert_eq!([dies, overwritten, stays].map(|it| world.get::<Sprite>(it).unwrap().0), [1, 2, 30]);
        assert_eq!((world.resource::<Mass>().0, world.len()), (6, 6));
    }
}

#[test]
fn a_transient_value_never_passes_to_the_namesake_in_another_future() {
    let (mut world, mut schedule) = start();
    let elder = world.spawn(A(0));
    let before = schedule.snapshot(&mut world).unwrap();
    let wolf = world.spawn(A(1));
    let with_wolf = schedule.snapshot(&mut world).unwrap();
    schedule.restore(&mut world, &before).unwrap();
    assert_eq!(world.spawn((A(2), Sprite(2))), wolf);
    world.insert(elder, Sprite(0)).unwrap();
    let with_hare = schedule.snapshot(&mut world).unwrap();

    schedule.restore(&mut world, &with_wolf).unwrap();
    assert_eq!([elder, wolf].map(|it| world.get::<Sprite>(it)), [Some(&Sprite(0)), None]);
    world.insert(wolf, Sprite(1)).unwrap();
    schedule.restore(&mut world, &with_wolf).unwrap();
    assert_eq!(world.get::<Sprite>(wolf), Some(&Sprite(1)));
    schedule.restore(&mut world, &with_hare).unwrap();
    assert_eq!([elder, wolf].map(|it| world.get::<Sprite>(it)), [Some(&Sprite(0)), None]);
}

#[test]
fn another_schedule_sees_as_added_what_is_revived_or_was_waiting() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Greeted(Vec<u32>);
    #[system(Added<A>)]
    fn greet<const BASE: u32>(a: &A, mut greeted: ResMut<Greeted>) {
        greeted.0.push(BASE + a.0);
    }
    let (mut world, mut game, mut view) = (World::new(), schedule_of(greet::<10>), schedule_of(greet::<20>));
    world.init_resource::<Greeted>();
    let [_, revived] = spawn_array(&mut world);
    tick(&mut game, &mut world);
    world.spawn(A(2));
    tick(&mut view, &mut world);
    world.spawn(A(3));
    let snapshot = game.snapshot(&mut world).unwrap();
    world.despawn(revived).unwrap();
    game.restore(&mut world, &snapshot).unwrap();

    world.resource_mut::<Greeted>().0.clear();
    let own = view.snapshot(&mut world).unwrap();
    [&mut game, &mut view].into_iter().for_each(|schedule| tick(schedule, &mut world));
    view.restore(&mut world, &own).unwrap();
    tick(&mut view, &mut world);
    assert_eq!(world.resource::<Greeted>().0, [12, 13, 21, 23, 21, 23]);
}

#[test]
fn another_schedule_follows_a_mode_that_goes_back() {
    let mut world = World::new();
    world.insert_resource(Seen::<u32>(Vec::new()));
    world.transient::<Seen<u32>>();
    let mut game = eager(1).state(false).build().unwrap();
    let mut view = eager(1).state(false).on_enter(false, say::<0>).on_exit(true, say::<1>).build().unwrap();
    let snapshot = game.snapshot(&mut world).unwrap();
    world.resource_mut::<State<bool>>().set(true);
    assert_eq!(numbers_seen(&mut view, &mut world), [0]);
    game.restore(&mut world, &snapshot).unwrap();
    assert_eq!(numbers_seen(&mut view, &mut world), [1, 0]);
}

#[test]
fn a_snapshot_can_be_cloned_and_shared_as_ggrs_asks() {
    fn check(_: &(impl Clone + Send + Sync)) {}
    let (mut world, mut schedule) = start();
    let mut snapshot: Snapshot = schedule.snapshot(&mut world).unwrap();
    check(&snapshot);
    let empty = snapshot.clone();
    world.spawn(A(1));
    schedule.snapshot_into(&mut world, &mut snapshot).unwrap();
    for (snapshot, entities) in [(&empty, 0), (&snapshot, 1)] {
        schedule.restore(&mut world, snapshot).unwrap();
        assert_eq!(world.len(), entities);
    }
}

#[test]
fn kept_parts_return_to_their_own_entity_and_not_to_a_namesake() {
    #[derive(Component, Clone)]
    #[require(Sprite)]
    struct Enemy;
    let ((mut world, mut schedule), mut kept) = (start(), KeptTransients::default());
    world.init_resource::<Index>();
    world.transient::<Likes>();
    world.on_insert::<Sprite>(|hook, entity, sprite| hook.resource_mut::<Index>().0.push((entity, sprite.0)));
    world.on_discard::<Sprite>(|hook, entity, _| hook.resource_mut::<Index>().0.retain(|it| it.0 != entity));
    let elder = world.spawn(Sprite(0));
    let before = schedule.snapshot(&mut world).unwrap();
    let [wolf, hidden, fox] = [1, 2, 3].map(|it| world.spawn((Enemy, Sprite(it))));
    world.remove::<Sprite>(hidden);
    world.relate(elder, wolf, Likes(5)).unwrap();
    let with_wolf = schedule.snapshot(&mut world).unwrap();

    schedule.restore_keeping(&mut world, &before, &mut kept).unwrap();
    assert!(world.resource::<Index>().0 == [(elder, 0)] && world.pairs::<Likes>().is_empty());
    assert_eq!(world.spawn((A(0), Sprite(9))), wolf);
    let with_hare = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        schedule.restore_keeping(&mut world, &with_wolf, &mut kept).unwrap();
        assert_eq!([wolf, hidden, fox].map(|it| world.get::<Sprite>(it)), [Some(&Sprite(1)), None, Some(&Sprite(3))]);
        assert_eq!(world.resource::<Index>().0, [(elder, 0), (wolf, 1), (fox, 3)]);
        assert_eq!(world.pairs::<Likes>().get(elder, wolf), Some(&Likes(5)));

        schedule.restore_keeping(&mut world, &with_hare, &mut kept).unwrap();
        assert!(world.resource::<Index>().0 == [(elder, 0), (wolf, 9)] && world.pairs::<Likes>().is_empty());
    }
}

#[test]
fn a_required_part_comes_back_after_a_hook_took_it_and_after_a_plain_restore() {
    #[derive(Component, Clone)]
    #[require(Sprite)]
    struct Enemy;
    for has_hook in [true, false] {
        let ((mut world, mut schedule), mut kept) = (start(), KeptTransients::default());
        if has_hook {
            world.on_discard::<Enemy>(|hook, entity, _| hook.commands().remove::<Sprite>(entity));
        }
        let before = schedule.snapshot(&mut world).unwrap();
        let wolf = world.spawn((Enemy, Sprite(1)));
        let after = schedule.snapshot(&mut world).unwrap();
        schedule.restore_keeping(&mut world, &before, &mut kept).unwrap();
        if !has_hook {
            schedule.restore(&mut world, &after).unwrap();
        }
        schedule.restore_keeping(&mut world, &after, &mut kept).unwrap();
        assert_eq!(world.get::<Sprite>(wolf), Some(&Sprite(0)));
    }
}
