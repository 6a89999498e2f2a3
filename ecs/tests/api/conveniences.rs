//! Shorthands and standard traits.

use crate::support::*;
use ecs::prelude::*;
use ecs::{BuildError, CommandError, DeadEntity, QueryError, RelateError, ScheduleBuilder, TickError};
use std::error::Error;

#[test]
fn not_turns_a_condition_round() {
    let closed = not(is_open);
    let mut world = new_world();
    let mut schedule = schedule_of((say::<1>.run_if(is_open), say::<2>.run_if(closed), say::<3>.run_if(not(closed))));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 3]);
    world.insert_resource(Gate(false));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
}

#[test]
fn not_leaves_the_backlog_to_run_if_or_active_if() {
    for (systems, expected) in [(hear.run_if(not(is_open)), vec![7]), (hear.active_if(not(is_open)), vec![])] {
        let (mut world, mut schedule) = (new_world(), schedule_of(systems));
        world.send_event(Ping(7));
        assert_eq!(numbers_seen(&mut schedule, &mut world), []);
        world.insert_resource(Gate(false));
        assert_eq!(numbers_seen(&mut schedule, &mut world), expected);
    }
}

#[test]
fn init_resource_keeps_one_that_is_there() {
    #[exclusive]
    fn init(mut commands: Commands) {
        commands.init_resource::<Total>();
    }

    let mut world = World::new();
    world.run(init).unwrap();
    world.get_resource_or_insert_with(|| Total(100)).0 += 5;
    world.init_resource::<Total>();
    assert_eq!(world.remove_resource(), Some(Total(5)));
    assert_eq!(*world.get_resource_or_insert_with(|| Total(100)), Total(100));
}

#[test]
fn a_resource_that_still_waits_in_commands_is_explained() {
    #[exclusive]
    fn insert(mut commands: Commands) {
        commands.insert_resource(Seen::<u32>(Vec::new()));
    }

    assert_mentions(World::new().run((insert, say::<1>)).unwrap_err(), &["`Commands`", "earlier stage"]);
}

#[test]
fn queries_count_and_look_up_several_entities() {
    let mut world = World::new();
    let [first, second, _] = spawn_array(&mut world);
    let (other, dead) = (world.spawn(B(0)), dead_entity(&mut world));
    let query = world.query_mut::<&mut A>();
    assert_eq!(query.count(), 3);
    assert_eq!(query.get_many([second, first, second]), Ok([&A(1), &A(0), &A(1)]));
    assert_eq!(query.get_many([first, dead]), Err(QueryError::Dead(dead)));
    let mixed = [second, other, dead, first];
    assert!(query.iter_many(mixed).eq([&A(1), &A(0)]));
    let outlives_its_query = world.query::<&B>().iter_many(&mixed[..]);
    assert!(outlives_its_query.eq([&B(0)]));
}

#[test]
fn wrappers_stand_in_for_their_values() {
    #[exclusive]
    fn wrap(total: Res<Total>, mut seen: ResMut<Seen<u32>>, mut list: Local<Vec<u32>>) {
        list.as_mut().extend([1, 2]);
        for number in &mut list {
            *number *= 10;
        }
        assert_eq!(format!("{total:?} {list:?}"), "Total(0) [10, 20]");
        assert_eq!(total.as_ref(), &Total(0));
        seen.as_mut().0.extend(&list);
    }

    assert_eq!(numbers_seen(&mut schedule_of(wrap), &mut new_world()), [10, 20]);
}

#[test]
fn as_mut_counts_as_a_change_and_as_ref_does_not() {
    let (mut world, mut schedule) = (new_world(), schedule_of(watch));
    let [read, written] = spawn_array(&mut world);
    entities_seen(&mut schedule, &mut world);
    assert_eq!(world.get_mut::<A>(read).unwrap().as_ref(), &A(0));
    world.get_mut::<A>(written).unwrap().as_mut().0 = 9;
    assert_eq!(entities_seen(&mut schedule, &mut world), [written]);
}

#[test]
fn names_and_time_convert() {
    assert_eq!(Name::from("hare"), Name::from(String::from("hare")));
    assert_eq!(Name::new("hare").as_ref(), "hare");
    assert_eq!(Time::from_dt(0.25).delta_secs(), 0.25);
    assert_eq!(Time::from_dt(0.25).elapsed_secs(), 0.25);
}

#[test]
fn an_error_is_readable_when_main_returns_it() {
    #[exclusive]
    fn look(query: Query<&A>) -> Result<(), Box<dyn Error>> {
        query.get(Entity::PLACEHOLDER)?;
        Ok(())
    }

    let error = World::new().run(look).unwrap_err();
    assert_eq!(format!("{error:?}"), r#"System { system: "look", error: "entity PLACEHOLDER is not alive" }"#);
}

// Errors, worlds and schedules cross threads.
const _: () = {
    const fn error<E: Error + Send + Sync + 'static>() {}
    const fn shared<T: Send + Sync>() {}
    error::<BuildError>();
    error::<CommandError>();
    error::<DeadEntity>();
    error::<QueryError>();
    error::<RelateError>();
    error::<TickError>();
    #[cfg(feature = "serde")]
    error::<ecs::PersistError>();
    shared::<(World, Schedule, ScheduleBuilder, Systems)>();
};
