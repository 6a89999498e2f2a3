use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

type Points<'w> = Res<'w, Score>;

#[exclusive]
fn double(mut score: ResMut<Score>) {
    score.0 += score.0;
}

#[exclusive]
fn show(_score: Points) {}

#[exclusive]
fn reset(world: &mut World, _runs: Local<u32>) {
    world.spawn(Position(world.resource::<Score>().0));
}

#[exclusive]
fn survey(_world: &mut World) {}

#[exclusive]
fn rebuild(world: &mut World) {
    world.clear();
}

#[system]
fn peek(_pos: &Position, _score: Res<Score>) {}

#[test]
fn main() {
    Schedule::builder().add((double, show, reset, survey, rebuild, peek)).build().unwrap();
}
