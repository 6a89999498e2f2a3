//! Functions that cannot be systems.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
async fn waits(pos: &mut Position) { //~
    pos.0 = async { 1.0 }.await;
}

#[system]
unsafe fn trusts(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += vel.0;
}

#[system]
const fn folds(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += vel.0;
}

#[system]
extern "C" fn exported(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += vel.0;
}

#[system]
fn cull(_item: &impl Component) {} //~

#[system]
#[exclusive] //~
fn undecided(mut score: ResMut<Score>) {
    score.0 += 1.0;
}

#[system] //~
struct Physics;

fn main() {
    let _ = Schedule::builder().add((waits, trusts, folds, exported, cull, undecided));
    let _ = Physics;
}
