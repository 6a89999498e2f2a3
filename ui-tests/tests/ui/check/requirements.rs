use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(Component, Default)]
struct Velocity(f32);

#[derive(Default)]
struct Armour;

#[derive(Component)]
#[require(Velocity, Health)] //~
struct NoDefault;

#[derive(Component)]
#[require(Health(10), Velocity)] //~
struct NoEquals;

#[derive(Component)]
#[require(Health = 10)] //~
struct WrongValue;

#[derive(Component)]
#[require(Armour)] //~
struct NoComponent;

#[derive(Component)]
#[require(Velocity, Velocity = Velocity(1.0))] //~
struct Twice;

fn main() {}
