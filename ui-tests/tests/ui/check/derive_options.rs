//! Wrong options of the derives.

use ecs::prelude::*;

#[derive(Component)]
#[component(storage = "SparseSet")] //~
struct Burning;

#[derive(Resource)]
struct Cache(#[resource(skip)] u8); //~

#[derive(Event)]
#[event] //~
struct Jump;

#[derive(Relation)]
#[relation(exlusive)] //~
struct Wields;

#[derive(Relation)]
#[relation(symmetric)] //~
struct Knows;

#[derive(Relation)]
#[relation(acyclic, reflexive)] //~
struct Orbits;

#[derive(Relation)]
#[relation(acyclic, acyclic)] //~
struct Needs;

#[derive(Relation)]
#[relation(on_target_despawn = cascde)] //~
struct Guards;

#[derive(Relation)]
#[relation(on_target_despawn = "keep")] //~
struct Mourns;

fn main() {
    let mut world = World::new();
    let (a, b) = (world.spawn(Burning), world.spawn(Burning));
    world.insert_resource(Cache(1));
    assert_eq!(world.resource::<Cache>().0, 1);
    world.send_event(Jump);
    world.relate(a, b, Wields).unwrap();
    world.relate(a, b, Knows).unwrap();
    world.relate(a, b, Orbits).unwrap();
    world.relate(a, b, Needs).unwrap();
    world.relate(a, b, Guards).unwrap();
    world.relate(a, b, Mourns).unwrap();
}
