//! Both ends of a reflexive relation, and a payload that is written and read.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Relation)]
struct Hunting(f32);

#[derive(Relation)]
#[relation(reflexive)]
struct Follows;

#[for_each_pair(Follows)]
fn follow(pos: &mut Position, #[target] leader: &Position) { //~
    pos.0 = leader.0;
}

#[for_each_pair(Hunting)]
fn tire(#[pair] _hunt: &mut Hunting, _all: PairReader<Hunting>) {} //~

fn main() {
    Schedule::builder().add((follow, tire)).build().unwrap();
}
