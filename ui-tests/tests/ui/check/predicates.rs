//! Filters that do not exist: by value, and for removals.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Frozen;

#[derive(Resource, Default)]
struct Score(f32);

#[system(where pos.0 < 9.0, Without<Frozen>)] //~
fn advance(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(vel.0 > 0.0)] //~
fn rise(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(Removed<Player>)] //~
fn mourn(mut score: ResMut<Score>) {
    score.0 -= 1.0;
}

fn main() {
    Schedule::builder().add((advance, rise, mourn)).build().unwrap();
}
