//! Snapshots, restores and fingerprints.

mod fingerprints;
mod futures;
mod transients;

use crate::support::{
    A, B, Ping, Tag, assert_mentions, eager, panic_message, schedule_of, spawn_numbered, tick, values,
};
use ecs::prelude::*;
use ecs::{Plugin, SnapshotError};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

#[derive(Resource, Default)]
#[resource(transient)]
struct Notes(Vec<String>);

fn take_notes(world: &mut World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Notes>().0)
}

#[derive(Component, PartialEq, Debug)]
#[component(transient)]
struct Sprite(&'static str);

#[test]
fn every_type_that_cannot_be_cloned_is_listed_until_it_is_let_in_or_left_out() {
    #[derive(Component)]
    struct Held;
    #[derive(Component)]
    struct Gone;
    #[derive(Resource, Clone)]
    struct Generic<T>(T);
    #[derive(Event)]
    struct Named;
    #[derive(Relation)]
    struct Tied;
    #[derive(Default)]
    struct Scratch;
    #[exclusive]
    fn system(_: EventWriter<Named>, _: Local<Scratch>, _: Local<Vec<u8>>, _: Option<Res<Generic<bool>>>) {}

    let (mut world, mut schedule) = (World::new(), schedule_of(system));
    let (holder, gone) = (world.spawn(Held), world.spawn(Gone));
    world.remove::<Gone>(gone);
    world.relate(holder, gone, Tied).unwrap();
    world.insert_resource(Generic(1_u8));
    let Err(SnapshotError::NotCloneable { types, .. }) = schedule.snapshot(&mut world) else { panic!("it is refused") };
    let expected =
        ["`Local` of `Scratch`", "component `Held`", "event `Named`", "relation `Tied`", "resource `Generic<u8>`"];
    assert_eq!(types, expected.map(|it| format!("the {it}")));

    world
        .cloneable::<Generic<u8>>()
        .transient::<Named>()
        .transient::<Tied>()
        .transient::<Scratch>()
        .transient::<Held>();
    assert_mentions(schedule.snapshot(&mut world).unwrap_err(), &["`Held`", "#[component(transient)]"]);
    world.remove::<Held>(holder);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let late = world.spawn(Gone);
    world.relate(late, holder, Tied).unwrap();
    world.relate(gone, holder, Tied).unwrap();
    world.resource_mut::<Generic<u8>>().0 = 2;
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!((world.resource::<Generic<u8>>().0, world.pairs::<Tied>().len(), world.len()), (1, 2, 2));
}

#[test]
fn a_snapshot_of_another_world_or_schedule_is_refused_and_changes_nothing() {
    let ([mut world, mut other], [mut schedule, mut stranger]) =
        ([(); 2].map(|()| World::new()), [(); 2].map(schedule_of));
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    spawn_numbered(&mut world, 2);
    spawn_numbered(&mut other, 3);
    stranger.snapshot(&mut world).unwrap();
    assert_eq!(schedule.restore(&mut other, &snapshot), Err(SnapshotError::OtherWorld));
    assert_eq!(schedule.snapshot_into(&mut other, &mut snapshot), Err(SnapshotError::OtherWorld));
    assert_eq!(stranger.restore(&mut world, &snapshot), Err(SnapshotError::OtherSchedule));
    assert_eq!(stranger.snapshot_into(&mut world, &mut snapshot), Err(SnapshotError::OtherSchedule));
    assert_eq!((world.len(), other.len()), (2, 3));
    schedule.restore(&mut world, &snapshot).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_transient_value_stays_on_a_survivor_and_is_never_inherited() {
    struct Watcher;
    impl Plugin for Watcher {
        fn prepare(&self, world: &mut World) {
            world.init_resource::<Notes>();
            world.on_discard::<Sprite>(|hook, _, sprite| hook.resource_mut::<Notes>().0.push(sprite.0.into()));
            world.on_discard::<A>(|hook, _, _| hook.resource_mut::<Notes>().0.push("A".into()));
        }
        fn restored(&self, world: &mut World) {
            let count = world.len();
            world.resource_mut::<Notes>().0.push(format!("restored {count}"));
        }
    }
    let (mut world, mut schedule) = (World::new(), eager(1).plugin(Watcher).build().unwrap());
    let (survivor, victim) = (world.spawn(A(0)), world.spawn((A(1), Sprite("victim"))));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.despawn(victim).unwrap();
    let heir = world.spawn((A(2), Sprite("heir")));
    world.insert(survivor, Sprite("survivor")).unwrap();
    assert_eq!(heir.index(), victim.index());
    take_notes(&mut world);

    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(take_notes(&mut world), ["heir", "A", "restored 2"]);
    assert_eq!([survivor, victim, heir].map(|it| world.get::<Sprite>(it)), [Some(&Sprite("survivor")), None, None]);
}

#[test]
fn a_clone_that_panics_leaves_the_world_and_the_snapshot_as_they_were() {
    /// It panics once the shared count of clones has run out.
    #[derive(Component, Resource, Event, Relation, Default)]
    struct Fragile(u32, Arc<AtomicI32>);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(self.1.fetch_sub(1, Relaxed) != 0, "planted");
            Self(self.0, Arc::clone(&self.1))
        }
    }
    #[exclusive]
    fn keep(mut local: Local<Fragile>, original: Res<Fragile>, mut events: EventWriter<Fragile>) {
        *local = Fragile(local.0 + 1, Arc::clone(&original.1));
        events.write(Fragile(local.0, Arc::clone(&original.1)));
    }
    let fuse = Arc::new(AtomicI32::new(-1));
    let (mut world, mut schedule, fragile) = (World::new(), schedule_of(keep), |n| Fragile(n, Arc::clone(&fuse)));
    let (first, second) = (world.spawn(fragile(1)), world.spawn(fragile(2)));
    world.relate(first, second, fragile(3)).unwrap();
    world.insert_resource(fragile(4));
    tick(&mut schedule, &mut world);
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    let state = |world: &World| (world.len(), world.events::<Fragile>().map(|it| it.0).collect::<Vec<_>>());
    for clones in 0..6 {
        world.spawn(());
        tick(&mut schedule, &mut world);
        fuse.store(clones, Relaxed);
        assert_eq!(panic_message(|| schedule.snapshot_into(&mut world, &mut snapshot)), "planted");
        fuse.store(clones, Relaxed);
        assert_eq!(panic_message(|| schedule.restore(&mut world, &snapshot)), "planted");
        assert_eq!(state(&world), (3, vec![2]));
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(state(&world), (2, vec![1]));
        assert_eq!(Arc::strong_count(&fuse), 1 + 2 * 6);
    }
}

#[test]
fn the_readers_of_another_schedule_restart_as_after_a_load() {
    #[exclusive]
    fn draw(
        added: Query<(), Added<A>>,
        changed: Query<(), Changed<A>>,
        pings: EventReader<Ping>,
        time: Res<Time>,
        mut notes: ResMut<Notes>,
    ) {
        notes.0.push(format!("{} {} {} {}", added.count(), changed.count(), pings.len(), time.is_added()));
    }
    let (mut world, mut game, mut view) = (World::new(), schedule_of(()), schedule_of(draw));
    world.init_resource::<Notes>();
    spawn_numbered(&mut world, 3);
    tick(&mut view, &mut world);
    world.send_event(Ping(0));
    let snapshot = game.snapshot(&mut world).unwrap();
    world.spawn((A(9), Tag));
    tick(&mut view, &mut world);
    game.restore(&mut world, &snapshot).unwrap();
    world.spawn((A(3), B(0)));
    (0..2).for_each(|_| tick(&mut view, &mut world));
    assert_eq!(take_notes(&mut world), ["3 3 0 true", "1 1 1 false", "1 4 0 false", "0 0 0 false"]);
    assert_eq!(values(&world), [0, 1, 2, 3]);
}
