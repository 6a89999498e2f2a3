//! Functions without a macro, and systems in the place of conditions.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

fn advance(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

fn greet() {}

fn has_won(score: Res<Score>) -> bool {
    score.0 > 9.0
}

#[exclusive]
fn draw() {}

#[exclusive]
fn is_shown() -> bool {
    true
}

fn main() {
    let _ = Schedule::builder().add(advance); //~
    let _ = Schedule::builder().add((draw, advance, draw)); //~
    let _ = Schedule::builder().add(greet); //~
    let _ = Schedule::builder().add(draw.after(advance)); //~
    let _ = Schedule::builder().add(draw()); //~
    let _ = Schedule::builder().add(is_shown); //~
    let _ = Schedule::builder().add(draw.run_if(has_won)); //~
    let _ = Schedule::builder().add(draw.run_if(draw)); //~
    let _ = Schedule::builder().add(advance.after(draw)); //~
}
