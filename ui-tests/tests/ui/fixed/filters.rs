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

#[system(With<Frozen>)]
fn both_ways(_pos: &Position) {}

#[system(Without<Frozen>)]
fn against_a_parameter(_pos: Option<&Position>) {}

#[system(Or<(Added<Player>, With<Frozen>)>, Not<With<Player>>)]
fn no_alternative_left(_pos: &Position) {}

#[system]
fn empty(_pos: &Position) {}

#[for_each_pair(Hunting, Without<Position>)]
fn of_the_target(#[target] _prey: &Position) {}

#[exclusive]
fn in_a_query(_all: Query<Option<&Position>>) {}

#[system(With<Player>)]
fn bare_component(_pos: &Position) {}

#[system(SourceOf<Hunting>)]
fn relation(_pos: &Position) {}

#[system(TargetOf<Hunting>)]
fn bare_relation(_pos: &Position) {}

#[system]
fn resource(_pos: &Position, _score: Res<Score>) {}

#[system(Or<(With<Player>, With<Frozen>)>)]
fn no_tuple(_pos: &Position) {}

#[test]
fn main() {
    Schedule::builder()
        .add((
            both_ways,
            against_a_parameter,
            no_alternative_left,
            empty,
            of_the_target,
            in_a_query,
            bare_component,
            relation,
            bare_relation,
            resource,
            no_tuple,
        ))
        .build()
        .unwrap();
}
