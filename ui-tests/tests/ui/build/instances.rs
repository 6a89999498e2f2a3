//! What is found only when a generic function is built for its types.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[system]
fn copy<To: Component, From: Component>(_to: &mut To, _from: &From) {} //~

struct Mirror<T>(T);

impl<T: Component> Mirror<T> {
    #[system]
    fn reflect(_to: &mut T, _from: &Velocity) {} //~
}

fn main() {
    let systems: [fn() -> ecs::System; 2] = [copy::<Position, Position>, Mirror::<Velocity>::reflect];
    let _ = Schedule::builder().add((systems[0], systems[1]));
}
