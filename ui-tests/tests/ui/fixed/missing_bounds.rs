use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[system]
fn cull<T: Component>(_item: &T) {}

#[system(With<T>)]
fn tagged<T: Component>(_pos: &Position) {}

#[test]
fn main() {
    Schedule::builder().add((cull::<Position>, tagged::<Position>)).build().unwrap();
}
