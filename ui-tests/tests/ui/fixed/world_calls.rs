use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

fn main() {
    let mut world = World::new();
    world.spawn((Position(0.0), Player));
    assert_eq!(world.query_mut::<&mut Position>().iter_mut().count(), 1);
}
