use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn two_types(_pos: &Position, _time: Res<Time>) {}

#[system]
fn type_and_alias(_pos: &mut Position, _score: Res<Score>) {}

#[system]
fn type_and_body(pos: &mut Position) {
    pos.0 = 9.0;
}

#[system]
fn alias_and_body(pos: &mut Position) {
    pos.0 = 9.0;
}

#[system(parallel)]
fn option_and_type(_pos: &Position) {}

#[test]
fn main() {
    Schedule::builder()
        .add((two_types, type_and_alias, type_and_body, alias_and_body, option_and_type))
        .build()
        .unwrap();
}
