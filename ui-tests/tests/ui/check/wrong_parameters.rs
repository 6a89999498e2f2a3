//! Types that a system cannot take in that form.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Resource, Default)]
struct Score(f32);

#[derive(Relation)]
struct Hunting(f32);

#[derive(Event)]
struct Hit;

#[system]
fn by_value(pos: &mut Position, vel: Velocity) { //~
    pos.0 += vel.0;
}

#[system]
fn resource_by_reference(pos: &Position, score: &mut Score) { //~
    score.0 += pos.0;
}

#[exclusive]
fn resource_by_value(_time: Time) {} //~

#[system]
fn component_as_resource(pos: &mut Position, vel: Res<Velocity>) { //~
    pos.0 += vel.0;
}

#[system]
fn plain_number(pos: &mut Position, dt: f32) { //~
    pos.0 += dt;
}

#[system]
fn borrowed_service(entity: Entity, commands: &mut Commands) { //~
    commands.despawn(entity);
}

#[system]
fn filter_as_parameter(_pos: &Position, _player: With<Player>) {} //~

#[exclusive]
fn event_as_resource(_hit: Res<Hit>) {} //~

#[system]
fn relation_as_component(_pos: &Position, _hunt: &Hunting) {} //~

#[exclusive]
fn optional_service(_commands: Option<Commands>) {} //~

#[exclusive]
fn world_by_value(_world: World) {} //~

fn main() {
    Schedule::builder().add((by_value, resource_by_reference, resource_by_value, component_as_resource, plain_number, borrowed_service, filter_as_parameter, event_as_resource, relation_as_component, optional_service, world_by_value)).build().unwrap();
}
