//! Wrong return types, and conditions that write.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn height(pos: &Position) -> f32 { //~
    pos.0
}

#[system]
fn fallible(_pos: &Position) -> Result<(), String> { //~
    Err("no ground".into())
}

#[exclusive]
fn count(all: Query<&Position>) -> usize { //~
    all.iter().count()
}

struct Report;

#[exclusive]
fn report() -> Result<(), Report> { //~
    Err(Report)
}

#[exclusive]
fn spend(mut score: ResMut<Score>) -> bool { //~
    score.0 -= 1.0;
    score.0 > 0.0
}

#[exclusive]
fn is_high(pos: &Position) -> bool { //~
    pos.0 > 9.0
}

fn main() {
    let _ = Schedule::builder().add((height, fallible, count, report).run_if(spend).run_if(is_high));
}
