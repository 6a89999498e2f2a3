//! A `#[system]` without a component, and an `#[exclusive]` with some.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Frozen;

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn decay(mut score: ResMut<Score>) { //~
    score.0 *= 0.5;
}

#[exclusive]
fn advance(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += vel.0;
}

#[exclusive]
fn reap(entity: Entity, mut commands: Commands) { //~
    commands.despawn(entity);
}

#[exclusive(With<Frozen>)] //~
fn thaw(mut score: ResMut<Score>) {
    score.0 += 1.0;
}

fn main() {
    Schedule::builder().add((decay, advance, reap, thaw)).build().unwrap();
}
