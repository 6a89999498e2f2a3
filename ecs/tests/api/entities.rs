//! Spawning, despawning, and the components of one entity.

use crate::support::*;
use ecs::prelude::*;

/// Generic, so that only a run-time check can find it twice in a bundle.
#[derive(Component, PartialEq, Debug)]
struct Boxed<T>(T);

#[derive(Bundle)]
struct Kit<T: Component> {
    a: A,
    rest: (B, T),
}

#[test]
fn a_handle_is_eight_bytes_also_in_an_option() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

#[test]
fn a_handle_survives_being_a_number() {
    let mut world = World::new();
    dead_entity(&mut world);
    let entity = world.spawn(());
    assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    assert_eq!(Entity::from_bits(7), None);
}

#[test]
fn a_stale_handle_does_not_match_the_next_entity_in_its_slot() {
    let mut world = World::new();
    let stale = world.spawn(A(1));
    world.despawn(stale).unwrap();
    let heir = world.spawn(A(2));
    assert_eq!(stale.index(), heir.index());

    assert!(!world.contains(stale));
    assert_eq!(world.get::<A>(stale), None);
    assert!(world.get_mut::<A>(stale).is_none());
    assert_eq!(world.remove::<A>(stale), None);
    assert_mentions(world.insert(stale, B(0)).unwrap_err(), &[&stale.to_string(), "not alive"]);
    assert_eq!(world.despawn(stale).unwrap_err().entity, stale);
    assert_eq!((world.len(), world.get::<A>(heir), world.get::<B>(heir)), (1, Some(&A(2)), None));
}

#[test]
fn a_made_up_handle_matches_nothing() {
    let mut world = World::new();
    let dead = dead_entity(&mut world);
    let not_yet_born = Entity::from_bits(dead.to_bits() + (1 << 32)).unwrap();
    let past_the_end = Entity::from_bits(dead.to_bits() + 1000).unwrap();
    for entity in [not_yet_born, past_the_end, Entity::PLACEHOLDER] {
        assert!(!world.contains(entity) && world.get::<A>(entity).is_none());
        let dead = Some(ecs::QueryError::Dead(entity));
        assert_eq!(world.query::<Entity>().get(entity).err(), dead);
        assert_eq!(world.query::<Option<&A>>().get(entity).err(), dead);
        assert_eq!(world.query::<(Entity, &A)>().get(entity).err(), dead);
        assert!(world.despawn(entity).is_err() && world.insert(entity, A(0)).is_err());
    }
    assert!(world.is_empty());
}

#[test]
fn bundles_nest() {
    let mut world = World::new();
    let entity = world.spawn((((), Tag), Kit { a: A(1), rest: (B(2), Boxed("three")) }));
    let found = world.query::<(&A, &B, &Boxed<&str>, &Tag)>().get(entity);
    assert_eq!(found, Ok((&A(1), &B(2), &Boxed("three"), &Tag)));
}

#[test]
fn the_order_within_a_bundle_does_not_matter() {
    let mut world = World::new();
    world.spawn((A(1), B(2)));
    world.spawn((B(4), A(3)));
    let [table] = world.archetypes().filter(|table| !table.is_empty()).collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(table.column::<A>(), Some(&[A(1), A(3)][..]));
    assert_eq!(table.column::<B>(), Some(&[B(2), B(4)][..]));
}

#[test]
fn a_bundle_with_a_type_twice_is_refused_by_name() {
    let twice = || (Boxed(1_u8), Kit { a: A(7), rest: (B(7), Boxed(2_u8)) });
    let mut world = World::new();
    let entity = world.spawn(A(1));
    for message in [
        panic_message(|| world.spawn(twice())),
        panic_message(|| world.spawn_batch([twice()]).count()),
        panic_message(|| world.insert(entity, twice())),
    ] {
        assert_mentions(message, &["`Boxed<u8>` twice"]);
    }
    assert_eq!((world.len(), world.get::<A>(entity), world.get::<B>(entity)), (1, Some(&A(1)), None));
}

#[test]
fn instances_of_a_generic_component_are_different_components() {
    let mut world = World::new();
    let entity = world.spawn((Boxed(1_u8), Boxed(2_i8)));
    assert_eq!(world.remove::<Boxed<u8>>(entity), Some(Boxed(1)));
    assert_eq!(world.get::<Boxed<i8>>(entity), Some(&Boxed(2)));
}

#[test]
fn insert_adds_some_components_and_overwrites_others() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Tag));
    world.insert(entity, (B(2), A(3))).unwrap();
    world.insert(entity, ()).unwrap();
    assert_eq!(world.query::<(&A, &B, &Tag)>().get(entity), Ok((&A(3), &B(2), &Tag)));
}

#[test]
fn an_entity_outlives_its_last_component() {
    let mut world = World::new();
    let entity = world.spawn(A(1));
    assert_eq!(world.remove::<B>(entity), None);
    assert_eq!(world.remove::<A>(entity), Some(A(1)));
    assert_eq!(world.remove::<A>(entity), None);
    assert!(world.contains(entity));
}

#[test]
fn the_row_that_fills_a_hole_keeps_its_data_marks_and_pairs() {
    #[for_each_pair(Likes)]
    fn admire(#[target] liked: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(liked.0);
    }

    let make_holes: [fn(&mut World, Entity); 3] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| world.insert(entity, Tag).unwrap(),
        |world, entity| _ = world.remove::<A>(entity),
    ];
    for make_hole in make_holes {
        let (mut world, mut schedule) = (new_world(), schedule_of((watch, admire)));
        let [first, fan, last] = spawn_array(&mut world);
        world.relate(fan, last, Likes(0)).unwrap();
        entities_seen(&mut schedule, &mut world);

        world.get_mut::<A>(last).unwrap().0 = 9;
        make_hole(&mut world, first);
        let newcomer = world.spawn(A(5));
        assert_eq!(entities_seen(&mut schedule, &mut world), [last, newcomer]);
        assert_eq!(take_seen::<u32>(&mut world), [2, 9]);
    }
}

#[test]
fn a_batch_exists_whether_or_not_its_ids_are_read() {
    let mut world = World::new();
    world.spawn_batch((0..3).map(A));
    let ids: Vec<_> = world.spawn_batch((3..MANY).map(A)).collect();
    assert!(values(&world).into_iter().eq(0..MANY));
    assert!(ids.iter().map(|&entity| world.get::<A>(entity).unwrap().0).eq(3..MANY));
}

#[test]
fn reserving_keeps_rows_in_place() {
    let mut world = World::new();
    world.reserve::<A>(MANY as usize);
    assert!(world.is_empty());
    let first = world.spawn(A(0));
    let address = std::ptr::from_ref(world.get::<A>(first).unwrap());
    (1..MANY).for_each(|value| _ = world.spawn(A(value)));
    assert!(std::ptr::eq(address, world.get::<A>(first).unwrap()));
}

#[test]
fn reserving_more_than_there_can_be_is_refused() {
    let mut world = World::new();
    world.spawn(A(1));
    assert_mentions(panic_message(|| world.reserve::<A>(usize::MAX)), &["no room"]);
    world.spawn(A(2));
    assert_eq!(values(&world), [1, 2]);
}

#[test]
fn clear_ends_entities_and_pairs_but_not_resources() {
    let mut world = new_world();
    let [a, b] = spawn_array(&mut world);
    world.relate(a, b, Likes(0)).unwrap();
    world.clear();
    assert!(world.is_empty() && world.pairs::<Likes>().is_empty() && world.contains_resource::<Total>());

    let heirs: [Entity; 2] = spawn_array(&mut world);
    assert!(!world.contains(a) && !world.contains(b));
    assert_eq!(world.query::<Entity>().iter().collect::<Vec<_>>(), heirs);
}

#[test]
fn a_resource_is_inserted_replaced_written_and_removed() {
    let mut world = World::new();
    assert!(world.get_resource::<Total>().is_none() && world.get_resource_mut::<Total>().is_none());
    world.insert_resource(Total(1));
    world.insert_resource(Total(2));
    world.resource_mut::<Total>().0 += 1;
    assert_eq!(world.remove_resource(), Some(Total(3)));
    assert_eq!(world.remove_resource::<Total>(), None);
}

#[test]
fn a_missing_resource_is_named() {
    let mut world = World::new();
    assert_mentions(panic_message(|| world.resource::<Total>().0), &["`Total`", "insert_resource"]);
    assert_mentions(panic_message(|| world.resource_mut::<Total>().0), &["`Total`"]);
    assert_mentions(panic_message(|| world.resource_scope(|_, _: &mut Total| ())), &["`Total`"]);
}

#[test]
fn a_lent_resource_comes_back_also_after_a_panic() {
    let mut world = new_world();
    panic_message(|| {
        world.resource_scope(|world, total: &mut Total| {
            total.0 = 5 + u32::from(world.contains_resource::<Total>());
            panic!("on purpose");
        })
    });
    assert_eq!(world.resource::<Total>(), &Total(5));
}

#[test]
fn a_resource_inserted_while_another_is_lent_replaces_it() {
    let after = |scope: fn(&mut World)| {
        let mut world = World::new();
        world.insert_resource(Total(1));
        world.resource_scope(|world, _: &mut Total| scope(world));
        world.resource::<Total>().0
    };
    assert_eq!(after(|world| world.insert_resource(Total(2))), 2);
    assert_eq!(after(World::init_resource::<Total>), 1);
    assert_eq!(after(|world| world.get_resource_or_insert_with(Total::default).0 += 3), 3);
}

#[test]
fn all_that_entities_hold_drops_before_the_resources() {
    use std::sync::{Arc, Mutex};
    #[derive(Component, Relation, Resource, Event, Clone)]
    struct Noisy(&'static str, Arc<Mutex<Vec<&'static str>>>);
    impl Drop for Noisy {
        fn drop(&mut self) {
            self.1.lock().unwrap().push(self.0);
        }
    }

    let (mut world, dropped) = (World::new(), Arc::default());
    let noisy = |name| Noisy(name, Arc::clone(&dropped));
    world.insert_resource(noisy("resource"));
    world.send_event(noisy("event"));
    let [source, target] = [world.spawn(noisy("component")), world.spawn(())];
    world.relate(source, target, noisy("payload")).unwrap();
    drop(world);
    assert_eq!(*dropped.lock().unwrap(), ["component", "payload", "event", "resource"]);
}

#[test]
fn worlds_schedules_and_errors_can_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    let _ = (shareable::<World>, shareable::<Schedule>, shareable::<Systems>);
    let _ = (error::<ecs::DeadEntity>, error::<ecs::RelateError>, error::<ecs::QueryError>);
    let _ = (error::<ecs::BuildError>, error::<ecs::TickError>, error::<ecs::CommandError>);

    let (mut world, mut schedule) = (World::new(), schedule_of(increment));
    world.spawn(A(0));
    tick(&mut schedule, &mut world);
    std::thread::scope(|scope| _ = scope.spawn(|| tick(&mut schedule, &mut world)));
    assert_eq!(values(&world), [2]);
}
