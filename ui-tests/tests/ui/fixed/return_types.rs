use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn height(pos: &Position, mut score: ResMut<Score>) {
    score.0 = pos.0;
}

#[exclusive]
fn fallible(_all: Query<&Position>) -> Result<(), String> {
    Err("no ground".into())
}

#[exclusive]
fn count(all: Query<&Position>) -> bool {
    !all.is_empty()
}

#[exclusive]
fn report() -> Result<(), Box<dyn std::error::Error>> {
    Err("no report".into())
}

#[exclusive]
fn spend(score: Res<Score>, mut spent: Local<f32>) -> bool {
    *spent += 1.0;
    score.0 > *spent
}

#[exclusive]
fn is_high(all: Query<&Position>) -> bool {
    all.iter().any(|pos| pos.0 > 9.0)
}

#[test]
fn main() {
    Schedule::builder().add((height, fallible, report).run_if(count).run_if(spend).run_if(is_high)).build().unwrap();
}
