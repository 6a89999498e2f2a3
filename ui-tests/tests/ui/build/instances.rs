//! What is found only when a generic function is built for its types.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[system]
fn copy<To: Component, From: Component>(_to: &mut To, _from: &From) {} //~

fn main() {
    let _ = Schedule::builder().add(copy::<Position, Position>);
}
