//! A component that is written and borrowed again.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Frozen;

type Place = Position;
type Others<'w> = Query<'w, &'static Place>;

#[system]
fn twice(pos: &mut Position, old: &Position) { //~
    pos.0 += old.0;
}

#[system]
fn read_first(_old: Option<&Place>, _pos: Mut<Position>) {} //~

#[system]
fn two_writes(_a: &mut Position, _b: &mut Place) {} //~

#[system]
fn flock(_pos: &mut Position, _others: Others) {} //~

#[exclusive]
fn within(_all: Query<(&mut Position, &Position)>) {} //~

#[exclusive]
fn only_by_or(_a: Query<&mut Position, Or<(With<Player>, With<Frozen>)>>, _b: Query<&Position, Without<Player>>) {} //~

fn main() {
    Schedule::builder().add((twice, read_first, two_writes, flock, within, only_by_or)).build().unwrap();
}
