//! `#[target]` and `#[pair]` in the wrong place, or on the wrong type.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Relation)]
struct Hunting(f32);

#[system]
fn follow(pos: &mut Position, #[target] prey: &Position) { //~
    pos.0 = prey.0;
}

#[exclusive]
fn tire(#[pair] hunt: &mut Hunting) { //~
    hunt.0 *= 0.5;
}

#[for_each_pair(Hunting)]
fn wrong_payload(#[pair] _hunt: &ChildOf) {} //~

#[for_each_pair(Hunting)]
fn unmarked_payload(_hunt: &Hunting) {} //~

#[for_each_pair(Hunting)]
fn payload_as_target(#[target] _hunt: &Hunting) {} //~

#[for_each_pair(Hunting)]
fn resource_as_target(#[target] _time: Res<Time>) {} //~

#[for_each_pair(Hunting)]
fn target_by_value(#[target] _prey: Position) {} //~

#[for_each_pair(Hunting)]
fn both_marks(#[target] #[pair] _prey: &Position) {} //~

#[for_each_pair(Hunting)]
fn misspelt(pos: &mut Position, #[traget] prey: &Position) { //~
    pos.0 = prey.0;
}

#[for_each_pair(Hunting)]
fn marked_source(#[source] _pos: &Position) {} //~

fn main() {
    Schedule::builder().add((follow, tire, wrong_payload, unmarked_payload, payload_as_target, resource_as_target, target_by_value, both_marks, misspelt, marked_source)).build().unwrap();
}
