//! Types that lack a derive or a trait.

use ecs::prelude::*;

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

struct Health(f32);

struct Gravity(f32);

struct Jump;

struct Memory;

#[derive(Relation)]
struct Owns;

type Wounded<'w> = &'w mut Health;

#[system]
fn heal(health: &mut Health) { //~
    health.0 += 1.0;
}

#[system]
fn nurse(health: Wounded) { //~
    health.0 += 1.0;
}

#[system]
fn fall(vel: &mut Velocity, gravity: Res<Gravity>) { //~
    vel.0 -= gravity.0;
}

#[exclusive]
fn jump(mut jumps: EventWriter<Jump>) { //~
    jumps.write(Jump);
}

#[exclusive]
fn recall(_memory: Local<Memory>) {} //~

struct Buffer(std::cell::Cell<u8>);

#[system]
fn paint(_vel: &Velocity, _buffer: PerWorker<Buffer>) {} //~

#[exclusive]
fn lose(_lost: RemovedRelations<Owns>) {} //~

#[system]
fn total(vel: &Velocity, mut score: Reduce<Score>) { //~
    score.0 += vel.0;
}

#[system(Or<(With<Velocity>, Changed<Health>)>)] //~
fn tend(_entity: Entity) {}

fn main() {
    Schedule::builder().add((heal, nurse, fall, jump, recall, paint, lose, total, tend)).build().unwrap();
}
