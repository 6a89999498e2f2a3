use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

use std::sync::Mutex;

static SEEN: Mutex<Vec<f32>> = Mutex::new(Vec::new());

#[system]
fn hoard(pos: &Position) {
    SEEN.lock().unwrap().push(pos.0);
}

#[exclusive]
fn hold(_score: Res<Score>) {}

#[system]
fn stash(pos: &Position) {
    SEEN.lock().unwrap().push(pos.0);
}

#[system]
fn keep(entity: Entity, mut last: Local<Option<Entity>>) {
    *last = Some(entity);
}

type Borrowed<'a> = &'a Position;

#[system]
fn hide(pos: Borrowed) {
    SEEN.lock().unwrap().push(pos.0);
}

#[test]
fn main() {
    Schedule::builder().add((hoard, hold, stash, keep, hide)).build().unwrap();
}
