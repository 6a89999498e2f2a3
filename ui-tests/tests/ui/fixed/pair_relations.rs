use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Relation)]
struct Hunting(f32);

#[derive(Relation)]
struct Owns;

#[derive(Relation)]
#[relation(acyclic)]
struct Orbits;

#[for_each_pair(Owns)]
fn no_derive(#[pair] _owns: &Owns) {}

#[for_each_pair(Hunting)]
fn component(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Hunting)]
fn none(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Hunting, With<Player>)]
fn filter_first(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Orbits, parents_first)]
fn cycles(pos: &mut Position, #[target] prey: &Position) {
    pos.0 = prey.0;
}

#[for_each_pair(Hunting)]
fn changed_target(pos: &mut Position, #[target] prey: Entity, changed: Query<(), Changed<Velocity>>) {
    if changed.contains(prey) {
        pos.0 += 1.0;
    }
}

#[test]
fn main() {
    Schedule::builder().add((no_derive, component, none, filter_first, cycles, changed_target)).build().unwrap();
}
