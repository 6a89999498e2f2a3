//! `parallel` beside something that keeps the loop on one thread.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[derive(Relation)]
struct Hunting(f32);

#[system(parallel)] //~
fn total(pos: &Position, mut score: ResMut<Score>) {
    score.0 += pos.0;
}

#[system(parallel)] //~
fn remember(pos: &Position, mut last: Local<f32>) {
    *last = pos.0;
}

#[system(parallel)] //~
fn push(vel: &Velocity, mut others: Query<&mut Position>) {
    others.iter_mut().for_each(|mut pos| pos.0 += vel.0);
}

#[for_each_pair(Hunting, parallel)] //~
fn shove(vel: &Velocity, #[target] pos: &mut Position) {
    pos.0 += vel.0;
}

#[for_each_pair(Hunting, parallel)] //~
fn follow(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[system(parallel, serial)] //~
fn advance(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[for_each_pair(ChildOf, parents_first, parallel)]
fn inherit(pos: &mut Position, #[target] parent: &Position) {
    pos.0 += parent.0;
}

fn main() {
    Schedule::builder().add((total, remember, push, shove, follow, advance, inherit)).build().unwrap();
}
