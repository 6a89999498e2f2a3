//! Wrong arguments of a `Query`, which add no errors where it is used.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

struct Health(f32);

#[exclusive]
fn heal(mut all: Query<&mut Health>) { //~
    for mut health in &mut all {
        health.0 += 1.0;
    }
}

#[exclusive]
fn by_value(all: Query<Position>) { //~
    assert!(all.iter().all(|pos| pos.0 > 0.0));
}

#[exclusive]
fn no_tuple(all: Query<&Position, &Velocity>) { //~
    assert!(all.is_empty());
}

fn main() {
    let world = World::new();
    world.query::<&mut Position>(); //~
    world.query_filtered::<&Position, Changed<Position>>(); //~
}
