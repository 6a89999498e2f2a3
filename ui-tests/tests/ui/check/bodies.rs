//! Mistakes that have nothing to do with the macros read as in a plain function.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn mistyped(pos: &mut Position) {
    pos.0 = "far"; //~
}

#[system]
fn immutable(pos: &Position) {
    pos.0 = 9.0; //~
}

#[exclusive]
fn no_mut(score: ResMut<Score>) {
    score.0 = 9.0; //~
}

#[system]
fn stray_value(pos: &Position) {
    pos.0 //~
}

#[system]
fn question(pos: &mut Position) {
    pos.0 = "9".parse()?; //~
}

#[system]
fn misspelt_type(pos: &mut Positon, vel: &Velocity) { //~
    pos.0 += vel.0;
}

type Outcome = Result<(), String>;

#[exclusive]
fn misspelt_result() -> Outcme { //~
    Err("no ground".into())
}

#[system(Withuot<Velocity>)] //~
fn misspelt_filter(_pos: &Position) {}

fn main() {
    Schedule::builder().add((mistyped, immutable, no_mut, stray_value, question, misspelt_type, misspelt_result, misspelt_filter)).build().unwrap();
}
