use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[system]
fn copy<To: Component, From: Component>(_to: &mut To, _from: &From) {}

struct Mirror<T>(T);

impl<T: Component> Mirror<T> {
    #[system]
    fn reflect(_to: &mut T, _from: &Velocity) {}
}

fn main() {
    Schedule::builder().add((copy::<Position, Velocity>, Mirror::<Position>::reflect)).build().unwrap();
}
