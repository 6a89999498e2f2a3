//! A type parameter without the bound that its use needs.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[system]
fn cull<T>(_item: &T) {} //~

#[system(With<T>)] //~
fn tagged<T>(_pos: &Position) {}

fn main() {
    Schedule::builder().add((cull::<Position>, tagged::<Position>)).build().unwrap();
}
