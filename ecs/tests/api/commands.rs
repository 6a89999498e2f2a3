//! When commands apply, in what order, and what becomes of those that cannot.

use crate::support::*;
use ecs::prelude::*;
use ecs::{CommandError, TickError};

#[exclusive]
fn spawn_one(mut commands: Commands) {
    commands.spawn(A(0));
}

#[exclusive]
fn count(all: Query<&A>, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(all.iter().count() as u32);
}

/// What [`obey`] does with the entities that its test has chosen.
#[derive(Resource)]
struct Script(Box<dyn Fn(&mut Commands) + Send + Sync>);

#[exclusive]
fn obey(script: Res<Script>, mut commands: Commands) {
    script.0(&mut commands);
}

fn apply(world: &mut World, script: impl Fn(&mut Commands) + Send + Sync + 'static) -> Result<(), TickError> {
    world.insert_resource(Script(Box::new(script)));
    world.run(obey)
}

#[test]
fn they_apply_at_the_end_of_a_stage_and_not_for_after() {
    let builder = Schedule::builder().add((spawn_one, count.after(spawn_one))).add_to(Stage::PostUpdate, count);
    assert_eq!(numbers_seen(&mut builder.build().unwrap(), &mut new_world()), [0, 1]);
}

#[test]
fn they_apply_after_each_fixed_step() {
    let builder = Schedule::builder().fixed_step(DT / 4).add_to(Stage::FixedUpdate, (spawn_one, count));
    assert_eq!(numbers_seen(&mut builder.build().unwrap(), &mut new_world()), [0, 1, 2, 3]);
}

#[test]
fn they_apply_before_a_system_that_takes_the_world_even_if_it_is_skipped() {
    #[exclusive]
    fn take_world(world: &mut World) {
        let count = world.len() as u32;
        world.resource_mut::<Seen<u32>>().0.push(100 + count);
    }

    let mut world = new_world();
    let mut schedule = schedule_of((spawn_one, count, take_world.run_if(is_open), spawn_one, count));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 101, 1]);
    world.insert_resource(Gate(false));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2, 3]);
}

#[test]
fn they_apply_by_system_and_then_by_row_on_any_threads() {
    #[system]
    fn spawn_echo<const OFFSET: u32>(a: &A, mut commands: Commands) {
        commands.spawn(B(OFFSET + a.0));
    }

    for threads in [1, 4] {
        let mut world = World::new();
        spawn_numbered(&mut world, MANY);
        let systems = (spawn_echo::<MANY>.after(spawn_echo::<0>), spawn_echo::<0>);
        tick(&mut eager(threads).add(systems).build().unwrap(), &mut world);
        let spawned = world.query::<(Entity, &B)>().iter().map(|(entity, b)| (entity.index() - MANY, b.0));
        assert!(spawned.eq((0..2 * MANY).map(|at| (at, at))));
    }
}

#[test]
fn remove_and_insert_on_one_entity_keep_their_order() {
    let mut world = World::new();
    let [kept, lost] = spawn_array(&mut world);
    apply(&mut world, move |commands| {
        commands.remove::<A>(kept);
        commands.insert(kept, A(5));
        commands.insert(lost, A(6));
        commands.remove::<A>(lost);
    })
    .unwrap();
    assert_eq!((world.get::<A>(kept), world.get::<A>(lost)), (Some(&A(5)), None));
}

#[test]
fn each_kind_has_the_effect_of_its_call_on_the_world() {
    let mut world = new_world();
    let [fan, old_idol, new_idol, doomed] = spawn_array(&mut world);
    world.relate(fan, old_idol, Likes(1)).unwrap();
    apply(&mut world, move |commands| {
        commands.despawn(doomed);
        commands.spawn_batch([A(8), A(9)]);
        commands.unrelate::<Likes>(fan, old_idol);
        commands.reborrow().relate(fan, new_idol, Likes(2));
        commands.insert_resource(Total(3));
        commands.queue(|world| world.resource_mut::<Total>().0 *= 2);
        commands.remove_resource::<Gate>();
    })
    .unwrap();
    assert_eq!(values(&world), [0, 1, 2, 8, 9]);
    assert!(world.pairs::<Likes>().targets(fan).eq([(new_idol, &Likes(2))]));
    assert_eq!((world.resource::<Total>().0, world.contains_resource::<Gate>()), (6, false));
}

#[test]
fn a_command_on_a_dead_entity_is_skipped() {
    let mut world = World::new();
    let [alive, doomed] = spawn_array(&mut world);
    apply(&mut world, move |commands| {
        commands.despawn(doomed);
        commands.spawn(A(7));
        commands.despawn(doomed);
        commands.insert(doomed, A(8));
        commands.remove::<A>(doomed);
        commands.relate(alive, doomed, Likes(0));
        commands.relate(doomed, alive, Likes(0));
        commands.unrelate::<Likes>(doomed, alive);
    })
    .unwrap();
    assert_eq!((values(&world), world.pairs::<Likes>().len()), (vec![0, 7], 0));
}

#[test]
fn a_refused_command_changes_nothing_and_the_tick_finishes_with_the_first() {
    let mut world = new_world();
    let [parent, child] = spawn_array(&mut world);
    world.relate(child, parent, ChildOf).unwrap();
    world.insert_resource(Script(Box::new(move |commands| {
        commands.relate(parent, child, ChildOf);
        commands.relate(child, child, Likes(0));
        commands.spawn(A(2));
    })));
    let mut schedule = Schedule::builder().add(obey).add_to(Stage::Last, (count, obey)).build().unwrap();

    let error = schedule.tick(&mut world, DT).unwrap_err();
    assert_mentions(error, &["`obey`", "`ChildOf`", "cycle", &parent.to_string(), &child.to_string()]);
    assert_eq!((take_seen::<u32>(&mut world), world.len()), (vec![3], 4));
    assert_eq!((world.pairs::<ChildOf>().len(), world.pairs::<Likes>().len()), (1, 0));
}

#[test]
fn a_spawned_handle_stands_for_its_entity_within_the_call() {
    #[system]
    fn breed(entity: Entity, a: &A, mut commands: Commands) {
        let (child, scrap) = (commands.spawn(()), commands.spawn(Tag));
        commands.insert(child, B(a.0));
        commands.relate(child, entity, ChildOf);
        commands.despawn(scrap);
        commands.with_id([child, scrap], |world, ids| world.resource_mut::<Seen<Entity>>().0.extend(ids));
    }

    let mut world = new_world();
    let parents = spawn_numbered(&mut world, MANY);
    tick(&mut eager(4).add(breed).build().unwrap(), &mut world);
    let ids = take_seen::<Entity>(&mut world);
    assert_eq!(ids.len(), 2 * parents.len());
    for ((&parent, &[child, scrap]), at) in parents.iter().zip(ids.as_chunks().0).zip(0..) {
        assert_eq!(world.get::<B>(child), Some(&B(at)));
        assert!(world.pairs::<ChildOf>().get(child, parent).is_some() && !world.contains(scrap));
    }
}

#[test]
fn a_spawned_handle_is_refused_in_a_later_call() {
    #[system(With<A>)]
    fn tag_previous(mut previous: Local<Option<Spawned>>, mut commands: Commands) {
        if let Some(stale) = previous.replace(commands.spawn(B(0))) {
            commands.insert(stale, Tag);
        }
    }

    // With one row the later call is in the next tick, and with two in the same run.
    for rows in [1, 2] {
        let (mut world, mut schedule) = (World::new(), schedule_of(tag_previous));
        spawn_numbered(&mut world, rows);
        assert_eq!(schedule.tick(&mut world, DT).is_ok(), rows == 1);
        let error = schedule.tick(&mut world, DT).unwrap_err();
        assert!(matches!(error, TickError::Command { error: CommandError::StaleHandle, .. }));
        assert_mentions(error, &["`tag_previous`", "with_id"]);
        assert!(world.query::<&Tag>().is_empty());
    }
}

#[test]
fn a_new_source_dies_with_a_target_that_died_first() {
    #[system(With<Tag>)]
    fn sink(ship: Entity, mut commands: Commands) {
        commands.despawn(ship);
    }
    #[system(With<Tag>)]
    fn smoke(ship: Entity, older: Query<Entity, With<B>>, mut commands: Commands) {
        let [smoke, early_spark, late_spark, fan] = [0, 1, 2, 3].map(|number| commands.spawn(A(number)));
        commands.relate(early_spark, smoke, ChildOf);
        commands.relate(smoke, ship, ChildOf);
        commands.relate(late_spark, smoke, ChildOf);
        commands.relate(fan, ship, Likes(0));
        commands.relate(older.single().unwrap(), ship, ChildOf);
    }

    let mut world = World::new();
    world.spawn(Tag);
    world.spawn((A(4), B(0)));
    world.run((sink, smoke)).unwrap();
    assert_eq!(values(&world), [4, 3]);
}
