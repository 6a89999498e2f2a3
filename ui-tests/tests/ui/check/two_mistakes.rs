//! Two mistakes in one function give two errors.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn two_types(_pos: Position, _dt: f32) {} //~ //~

#[system]
fn type_and_alias(_pos: &mut Position, _old: &Position, _score: &Score) {} //~ //~

#[system]
fn type_and_body(pos: &mut Position, _dt: f32) { //~
    pos.0 = "far"; //~
}

#[system]
fn alias_and_body(_pos: &mut Position, old: &Position) { //~
    old.0 = 9.0; //~
}

#[system(paralel)] //~
fn option_and_type(_pos: Position) {} //~

fn main() {
    Schedule::builder().add((two_types, type_and_alias, type_and_body, alias_and_body, option_and_type)).build().unwrap();
}
