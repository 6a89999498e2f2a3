use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn advance(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[exclusive]
fn greet() {}

#[exclusive]
fn has_won(score: Res<Score>) -> bool {
    score.0 > 9.0
}

#[exclusive]
fn draw() {}

#[exclusive]
fn is_shown() -> bool {
    true
}

#[test]
fn main() {
    Schedule::builder().add((advance, greet, draw.after(advance).run_if(has_won).run_if(is_shown))).build().unwrap();
}
