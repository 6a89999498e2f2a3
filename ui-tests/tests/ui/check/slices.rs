//! Slices without `per_chunk`, the reverse, and `per_chunk` with a filter that works per row.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Relation)]
struct Hunting(f32);

#[system]
fn advance(pos: &mut [Position], vel: &[Velocity]) { //~
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| pos.0 += vel.0);
}

#[system(per_chunk)]
fn drift(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += vel.0;
}

#[system(per_chunk)]
fn name(_pos: &[Position], _entity: Entity) {} //~

#[for_each_pair(Hunting)]
fn pursue(_pos: &mut [Position]) {} //~

#[system(per_chunk, Changed<Velocity>)] //~
fn react(pos: &mut [Position], vel: &[Velocity]) {
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| pos.0 += vel.0);
}

fn main() {
    Schedule::builder().add((advance, drift, name, pursue, react)).build().unwrap();
}
