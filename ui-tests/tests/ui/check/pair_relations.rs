//! The relation of a `#[for_each_pair]`, and its options.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Relation)]
struct Hunting(f32);

struct Owns;

#[derive(Relation)]
struct Orbits;

#[for_each_pair(Owns)] //~
fn no_derive(#[pair] _owns: &Owns) {}

#[for_each_pair(Position)] //~
fn component(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair] //~
fn none(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(With<Player>)] //~
fn filter_first(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Orbits, parents_first)] //~
fn cycles(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Hunting, target(Changed<Velocity>))] //~
fn changed_target(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

fn main() {
    Schedule::builder().add((no_derive, component, none, filter_first, cycles, changed_target)).build().unwrap();
}
