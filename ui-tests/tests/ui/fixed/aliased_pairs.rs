use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

#[derive(Relation)]
struct Hunting(f32);

#[derive(Relation)]
#[relation(reflexive)]
struct Follows;

#[for_each_pair(Follows, With<Player>, target(Without<Player>))]
fn follow(pos: &mut Position, #[target] leader: &Position) {
    pos.0 = leader.0;
}

#[for_each_pair(Hunting)]
fn tire(#[pair] _hunt: &Hunting, _all: PairReader<Hunting>) {}

#[test]
fn main() {
    Schedule::builder().add((follow, tire)).build().unwrap();
}
