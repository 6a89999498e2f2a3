//! Filters that match nothing, and types that are no filter.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Frozen;

#[derive(Resource, Default)]
struct Score(f32);

#[derive(Relation)]
struct Hunting(f32);

#[system(With<Frozen>, Without<Frozen>)] //~
fn both_ways(_pos: &Position) {}

#[system(Without<Position>)] //~
fn against_a_parameter(_pos: &Position) {}

#[system(Or<(Added<Player>, With<Frozen>)>, Not<With<Player>>, Without<Frozen>)] //~
fn no_alternative_left(_pos: &Position) {}

#[system(Or<()>)] //~
fn empty(_pos: &Position) {}

#[for_each_pair(Hunting, target(Without<Position>))] //~
fn of_the_target(#[target] _prey: &Position) {}

#[exclusive]
fn in_a_query(_all: Query<&Position, Without<Position>>) {} //~

#[system(Player)] //~
fn bare_component(_pos: &Position) {}

#[system(With<Hunting>)] //~
fn relation(_pos: &Position) {}

#[system(Hunting)] //~
fn bare_relation(_pos: &Position) {}

#[system(Changed<Score>)] //~
fn resource(_pos: &Position, _score: Res<Score>) {}

#[system(Or<With<Player>>)] //~
fn no_tuple(_pos: &Position) {}

fn main() {
    Schedule::builder().add((both_ways, against_a_parameter, no_alternative_left, empty, of_the_target, in_a_query, bare_component, relation, bare_relation, resource, no_tuple)).build().unwrap();
}
