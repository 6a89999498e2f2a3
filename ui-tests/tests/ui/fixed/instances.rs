use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[system]
fn copy<To: Component, From: Component>(_to: &mut To, _from: &From) {}

fn main() {
    Schedule::builder().add(copy::<Position, Velocity>).build().unwrap();
}
