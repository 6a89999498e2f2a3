//! What users of Bevy reach for.

use crate::support::*;
use ecs::TickError;
use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Wide([u32; 4]);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Rare(u32);

fn code<T, V>(value: &Ref<'_, T, V>) -> u32 {
    u32::from(value.is_changed()) + 2 * u32::from(value.is_added())
}

#[test]
fn a_ref_tells_what_the_filters_would_in_every_loop_and_storage() {
    #[system(parallel)]
    fn note(a: Ref<A>, wide: Ref<Wide>, b: &mut B) {
        b.0 = code(&a) + 10 * code(&wide) + 1000 * (a.0 + wide.0[0]);
    }
    #[system]
    fn note_rare(rare: Option<Ref<Rare>>, b: &mut B) {
        b.0 += rare.map_or(0, |rare| 100 * code(&rare) * rare.0);
    }
    #[exclusive]
    fn compare(all: Query<(Ref<A>, Ref<Wide>, Option<Ref<Rare>>, &B)>) {
        for (a, wide, rare, b) in &all {
            let rare = rare.map_or(0, |rare| code(&rare));
            assert_eq!(b.0, code(&a) + 10 * code(&wide) + 100 * rare + 1000 * (a.0 + wide.0[0]));
        }
    }
    for builder in every_setting() {
        let mut world = new_world();
        let all: Vec<_> = world.spawn_batch((0..MANY).map(|at| (A(at), Wide([0; 4]), B(0)))).collect();
        let mut schedule = builder.add((note, note_rare, compare)).build().unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!(world.get::<B>(all[2]), Some(&B(2033)));
        for round in 0..CONTEST as usize {
            let (written, gaining) = (all[1100 + round], all[2000 + round]);
            world.get_mut::<A>(written).unwrap().0 = 0;
            world.get_mut::<Wide>(gaining).unwrap().0[1] = 1;
            world.insert(gaining, Rare(1)).unwrap();
            tick(&mut schedule, &mut world);
            let news = world.query::<(Entity, &B)>().iter().map(|(it, b)| (it, b.0 % 1000)).filter(|it| it.1 > 0);
            assert_eq!(news.collect::<Vec<_>>(), [(written, 1), (gaining, 310)]);
        }
    }
}

#[test]
fn a_ref_works_on_listed_rows_on_the_source_of_a_pair_and_in_a_single() {
    #[for_each_pair(Likes)]
    fn of_source(a: Ref<A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(code(&a));
    }
    #[system(With<Rare>)]
    fn of_listed(a: Ref<A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(code(&a));
    }
    #[exclusive]
    fn of_single(a: Single<Ref<A>, With<Rare>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(code(&a));
    }
    let (mut world, mut schedule) = (new_world(), schedule_of((of_source, of_listed, of_single)));
    let all = spawn_numbered(&mut world, 100);
    world.relate(all[70], all[0], Likes(0)).unwrap();
    world.insert(all[70], Rare(0)).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3; 3]);
    world.get_mut::<A>(all[0]).unwrap().0 = 1;
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0; 3]);
    world.get_mut::<A>(all[70]).unwrap().0 = 1;
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1; 3]);
}

#[test]
fn resource_changed_holds_once_for_each_change_and_never_without_the_resource() {
    let (mut world, mut schedule) = (new_world(), schedule_of(say::<1>.run_if(resource_changed::<Total>)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0; 0]);
    world.resource_mut::<Total>().0 = 1;
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
    world.remove_resource::<Total>();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0; 0]);
}

#[test]
fn iter_many_mut_lends_a_repeated_entity_each_time_and_skips_what_does_not_match() {
    let mut world = new_world();
    let ([a, b], dead, other) = (spawn_array(&mut world), dead_entity(&mut world), world.spawn(Tag));
    let mut query = world.query_mut::<&mut A>();
    query.iter_many_mut([a, dead, a, other]).for_each(|mut it| it.0 += 10);
    let mut many = query.iter_many_mut([other, b, dead, b]);
    while let Some(mut it) = many.fetch_next() {
        it.0 *= 3;
    }
    assert_eq!(values(&world), [20, 9]);
}

#[test]
fn a_bundle_is_taken_whole_or_not_at_all_and_a_command_drops_each_component_that_is_there() {
    #[derive(Bundle, PartialEq, Debug)]
    struct Both {
        a: A,
        b: B,
    }
    #[system]
    fn strip(entity: Entity, mut commands: Commands) {
        commands.remove::<(Rare, Both)>(entity);
    }
    let mut world = new_world();
    let [first, second, third] = [(); 3].map(|()| world.spawn((A(1), B(2), Tag)));
    assert_eq!(world.remove::<(A, Tag)>(first), Some((A(1), Tag)));
    assert_eq!((world.remove::<(A, B)>(first), world.remove::<Both>(first)), (None, None));
    assert_eq!(world.remove::<(B, Rare)>(first).map(drop), None);
    assert_eq!(world.get::<B>(first), Some(&B(2)));
    world.remove_each::<(A, B)>(first);
    assert_eq!(world.remove::<Both>(second), Some(Both { a: A(1), b: B(2) }));
    assert_eq!(world.query_filtered::<Entity, With<B>>().iter().collect::<Vec<_>>(), [third]);
    world.run(strip).unwrap();
    assert_eq!(world.query_filtered::<(), Or<(With<A>, With<B>)>>().count(), 0);
    assert_eq!(world.query::<&Tag>().count(), 2);
}

#[test]
fn the_commands_of_a_hook_wait_until_a_bundle_has_been_taken() {
    let mut world = World::new();
    world.on_discard::<A>(|hook, entity, _| hook.commands().despawn(entity));
    let entity = world.spawn((A(1), B(2)));
    assert_eq!((world.remove::<(A, B)>(entity), world.contains(entity)), (Some((A(1), B(2))), false));
}

#[test]
fn a_child_is_spawned_with_its_parent_or_not_at_all() {
    #[exclusive]
    fn build(seen: Res<Seen<Entity>>, mut commands: Commands) {
        let arm = commands.spawn_child(seen.0[0], A(1));
        commands.spawn_child(arm, A(2));
        let orphan = commands.spawn_child(seen.0[1], A(3));
        commands.spawn_child(orphan, A(4));
    }
    let mut world = new_world();
    let (body, dead) = (world.spawn(()), dead_entity(&mut world));
    world.on_insert::<B>(|hook, child, _| {
        hook.commands().queue(move |world| assert_eq!(world.pairs::<ChildOf>().targets(child).len(), 1));
    });
    let head = world.spawn_child(body, B(0)).unwrap();
    assert_eq!((world.spawn_child(dead, B(0)).unwrap_err().entity, world.len()), (dead, 2));
    world.resource_mut::<Seen<Entity>>().0 = vec![body, dead];
    world.run(build).unwrap();
    assert_eq!(values(&world), [1, 2]);
    assert_eq!(world.pairs::<ChildOf>().descendants(body).count(), 3);
    assert!(world.pairs::<ChildOf>().get(head, body).is_some());
}

#[test]
fn a_queued_system_runs_in_its_turn_and_its_error_fails_the_tick() {
    #[exclusive]
    fn fail() -> Result<(), String> {
        Err("no luck".into())
    }
    #[exclusive]
    fn queue(mut commands: Commands) {
        commands.spawn(A(0));
        commands.run((increment, increment));
        commands.run(fail);
        commands.spawn(A(0));
    }
    let mut world = new_world();
    let error = schedule_of(queue).tick(&mut world, DT).unwrap_err();
    assert_mentions(&error, &["`queue`", "`fail`", "no luck"]);
    assert!(matches!(error, TickError::Run { error, .. } if matches!(*error, TickError::System { .. })));
    assert_eq!(values(&world), [2, 0]);
}
