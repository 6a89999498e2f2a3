use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Relation)]
struct Hunting(f32);

#[system(per_chunk)]
fn advance(pos: &mut [Position], vel: &[Velocity]) {
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| pos.0 += vel.0);
}

#[system]
fn drift(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(per_chunk)]
fn name(_pos: &[Position], _entity: &[Entity]) {}

#[for_each_pair(Hunting)]
fn pursue(_pos: &mut Position) {}

#[system(Changed<Velocity>)]
fn react(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[test]
fn main() {
    Schedule::builder().add((advance, drift, name, pursue, react)).build().unwrap();
}
