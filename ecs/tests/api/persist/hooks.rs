//! After a load, hooks bring transient state up to date and change nothing else.

use super::*;
use crate::support::{eager, tick};
use ecs::Plugin;

#[derive(Component, Serialize, Deserialize)]
struct Tank;

/// It is not `Clone`, and a save leaves out one field.
#[derive(Component, Serialize, Deserialize)]
struct Cargo {
    mass: u32,
    #[serde(skip)]
    cache: u32,
}

#[derive(Resource, Serialize, Deserialize, Default)]
struct Load(u32);

#[derive(Event, Serialize, Deserialize)]
struct Built;

#[derive(Component)]
#[component(transient)]
struct Sprite;

/// It is transient only by the registry, and so lies in the tables.
#[derive(Component)]
struct Handle(String);

#[derive(Resource, Default)]
struct Roll(Vec<Entity>);

fn registry() -> Registry {
    let mut registry = super::registry();
    registry.component::<Tank>("tank").component::<Cargo>("cargo").resource::<Load>("load");
    registry.transient::<Roll>().transient::<Handle>();
    registry
}

fn reloaded(world: &World) -> World {
    registry().load(&registry().save(world).unwrap()).unwrap()
}

struct Tanks;

impl Plugin for Tanks {
    fn prepare(&self, world: &mut World) {
        world.init_resource::<Load>();
        world.init_resource::<Roll>();
        world.on_insert::<Health>(|hook, entity, _| hook.resource_mut::<Roll>().0.push(entity));
        world.on_discard::<Health>(|hook, entity, _| hook.resource_mut::<Roll>().0.retain(|&it| it != entity));
        world.on_insert::<Tank>(|hook, tank, _| {
            hook.resource_mut::<Load>().0 += 5;
            hook.send_event(Built);
            let mut commands = hook.commands();
            let turret = commands.spawn(Health(1));
            commands.relate(turret, tank, ChildOf);
            commands.insert(tank, (Sprite, Frozen));
            commands.with_id(tank, |world, tank| world.get_mut::<Cargo>(tank).unwrap().mass += 1);
        });
        world.on_insert::<Cargo>(|hook, entity, _| hook.commands().insert(entity, Handle(entity.to_string())));
        world.on_insert::<Tank>(|hook, tank, _| hook.commands().remove::<Velocity>(tank));
    }
}

fn play(world: &mut World) {
    tick(&mut eager(1).plugin(Tanks).build().unwrap(), world);
}

#[test]
fn a_total_does_not_double_and_a_child_is_not_spawned_twice() {
    let mut world = World::new();
    play(&mut world);
    let tank = world.spawn((Tank, Cargo { mass: 0, cache: 0 }));
    world.remove::<Frozen>(tank);
    world.insert(tank, Velocity { x: 1.0, y: 2.0 }).unwrap();
    let turrets = sources::<ChildOf>(&world, tank);
    for _ in 0..3 {
        let mut loaded = reloaded(&world);
        loaded.get_mut::<Cargo>(tank).unwrap().cache = 9;
        [&mut world, &mut loaded].into_iter().for_each(play);
        assert_eq!(registry().checksum(&loaded).unwrap(), registry().checksum(&world).unwrap());
        assert_eq!((loaded.resource::<Load>().0, loaded.events::<Built>().len()), (5, 0));
        assert_eq!((sources::<ChildOf>(&loaded, tank), &loaded.resource::<Roll>().0), (turrets.clone(), &turrets));
        assert_eq!(loaded.get::<Cargo>(tank).map(|cargo| (cargo.mass, cargo.cache)), Some((1, 9)));
        assert_eq!(loaded.query::<(&Sprite, &Handle)>().single().unwrap().1.0, tank.to_string());
        assert_eq!(next_ids(&mut reloaded(&loaded)), next_ids(&mut reloaded(&world)));
        world = loaded;
    }
}

#[test]
fn loaded_values_come_in_the_order_of_ids_and_new_ones_have_all_their_effects() {
    let mut world = World::new();
    play(&mut world);
    let old = [world.spawn((Health(1), Frozen)), world.spawn(Health(2)), world.spawn((Health(3), Frozen))];
    let mut loaded = reloaded(&world);
    loaded.spawn((Tank, Cargo { mass: 0, cache: 0 }));
    play(&mut loaded);
    assert_eq!((&loaded.resource::<Roll>().0[..3], loaded.resource::<Load>().0, loaded.len()), (&old[..], 5, 5));
}

#[test]
fn the_plugins_of_a_game_that_had_not_begun_still_have_their_effects() {
    let mut world = World::new();
    world.spawn((Tank, Cargo { mass: 0, cache: 0 }));
    let mut loaded = reloaded(&world);
    [&mut world, &mut loaded].into_iter().for_each(play);
    assert_eq!(registry().checksum(&loaded).unwrap(), registry().checksum(&world).unwrap());
    assert_eq!(loaded.len(), 2);
}

#[test]
fn a_transient_in_the_tables_is_not_added_again_by_a_later_hook() {
    #[exclusive]
    fn count(added: Query<(), Added<Handle>>, changed: Query<(), Changed<Handle>>, mut load: ResMut<Load>) {
        load.0 += (added.count() + changed.count()) as u32;
    }
    let mut world = World::new();
    let tank = world.spawn(Tank);
    world.init_resource::<Load>();
    tick(&mut eager(1).build().unwrap(), &mut world);
    let (mut world, mut schedule) = (reloaded(&world), eager(1).add(count).build().unwrap());
    world.insert(tank, Handle(String::new())).unwrap();
    tick(&mut schedule, &mut world);
    world.on_insert::<Tank>(|hook, tank, _| hook.commands().insert(tank, Sprite));
    tick(&mut schedule, &mut world);
    assert!(world.get::<Sprite>(tank).is_some());
    assert_eq!(world.resource::<Load>().0, 2);
}
