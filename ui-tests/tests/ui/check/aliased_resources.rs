//! A resource that is written and borrowed again, and the world beside other borrows.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

type Points<'w> = Res<'w, Score>;

#[exclusive]
fn double(old: Points, mut score: ResMut<Score>) { //~
    score.0 += old.0;
}

#[exclusive]
fn reset(world: &mut World, score: Res<Score>, _runs: Local<u32>) { //~
    world.spawn(Position(score.0));
}

#[exclusive]
fn survey(_world: &World, _score: ResMut<Score>) {} //~

#[system]
fn rebuild(world: &mut World) { //~
    world.clear();
}

#[system]
fn peek(_pos: &Position, _world: &World) {} //~

fn main() {
    Schedule::builder().add((double, reset, survey, rebuild, peek)).build().unwrap();
}
