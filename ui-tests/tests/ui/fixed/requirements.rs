use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(Component, Default)]
struct Velocity(f32);

#[derive(Component, Default)]
struct Armour;

#[derive(Component)]
#[require(Velocity, Health = Health(10))]
#[require(Armour)]
struct Knight;

#[derive(Component)]
#[require(T)]
struct Needs<T: Component + Default>(Option<T>);

#[test]
fn it_spawns() {
    World::new().spawn((Knight, Needs::<Armour>(None)));
}
