use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Frozen;

#[derive(Resource, Default)]
struct Score(f32);

#[exclusive]
fn decay(mut score: ResMut<Score>) {
    score.0 *= 0.5;
}

#[system]
fn advance(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[exclusive]
fn reap(all: Query<Entity>, mut commands: Commands) {
    all.iter().for_each(|entity| commands.despawn(entity));
}

#[system(With<Frozen>)]
fn thaw(mut score: ResMut<Score>) {
    score.0 += 1.0;
}

#[test]
fn main() {
    Schedule::builder().add((decay, advance, reap, thaw)).build().unwrap();
}
