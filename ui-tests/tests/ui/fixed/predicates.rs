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

#[system(Without<Frozen>)]
fn advance(pos: &mut Position, vel: &Velocity) {
    if pos.0 < 9.0 {
        pos.0 += vel.0;
    }
}

#[system]
fn rise(pos: &mut Position, vel: &Velocity) {
    if vel.0 > 0.0 {
        pos.0 += vel.0;
    }
}

#[exclusive]
fn mourn(removed: RemovedComponents<Player>, mut score: ResMut<Score>) {
    removed.read().for_each(|_| score.0 -= 1.0);
}

#[test]
fn main() {
    Schedule::builder().add((advance, rise, mourn)).build().unwrap();
}
