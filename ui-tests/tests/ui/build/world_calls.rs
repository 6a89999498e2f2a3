//! A bundle with a type twice, and a query that aliases itself.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

fn main() {
    let mut world = World::new();
    world.spawn((Position(0.0), (Player, Position(1.0)))); //~
    world.query_mut::<(&mut Position, Option<&Position>)>(); //~
}
