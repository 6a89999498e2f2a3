use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn mistyped(pos: &mut Position) {
    pos.0 = 9.0;
}

#[system]
fn immutable(pos: &mut Position) {
    pos.0 = 9.0;
}

#[exclusive]
fn no_mut(mut score: ResMut<Score>) {
    score.0 = 9.0;
}

#[system]
fn stray_value(pos: &Position) {
    assert!(pos.0 > 0.0);
}

#[system]
fn question(pos: &mut Position) {
    pos.0 = "9".parse().unwrap_or(0.0);
}

#[system]
fn misspelt_type(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

type Outcome = Result<(), String>;

#[exclusive]
fn misspelt_result() -> Outcome {
    Err("no ground".into())
}

#[system(Without<Velocity>)]
fn misspelt_filter(_pos: &Position) {}

#[test]
fn main() {
    Schedule::builder()
        .add((mistyped, immutable, no_mut, stray_value, question, misspelt_type, misspelt_result, misspelt_filter))
        .build()
        .unwrap();
}
