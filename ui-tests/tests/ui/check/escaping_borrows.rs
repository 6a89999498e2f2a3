//! A borrow that would outlive its call.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

use std::sync::Mutex;

static SEEN: Mutex<Vec<&'static Position>> = Mutex::new(Vec::new());

#[system]
fn hoard(pos: &'static Position) { //~
    SEEN.lock().unwrap().push(pos);
}

#[exclusive]
fn hold(_score: Res<'static, Score>) {} //~

#[system]
fn stash(pos: &Position) {
    SEEN.lock().unwrap().push(pos); //~
}

#[system]
fn keep<'a>(pos: &'a Position, mut last: Local<Option<&'a Position>>) { //~
    *last = Some(pos);
}

type Forever = &'static Position;

#[system]
fn hide(pos: Forever) { //~
    SEEN.lock().unwrap().push(pos);
}

fn main() {
    Schedule::builder().add((hoard, hold, stash, hide)).build().unwrap();
}
