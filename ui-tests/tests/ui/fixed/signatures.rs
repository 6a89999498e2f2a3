use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn waits(pos: &mut Position) {
    pos.0 = 1.0;
}

#[system]
fn trusts(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system]
fn folds(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system]
fn exported(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system]
fn cull<T: Component>(_item: &T) {}

#[exclusive]
fn undecided(mut score: ResMut<Score>) {
    score.0 += 1.0;
}

#[test]
fn main() {
    Schedule::builder().add((waits, trusts, folds, exported, cull::<Position>, undecided)).build().unwrap();
}
