use ecs::prelude::*;

#[derive(Component)]
struct Turret;
#[derive(Component)]
struct Loaded;

#[exclusive]
fn aim() {}

fn main() {
    let mut world = World::new();
    let turret = world.spawn((Turret, ChildOf)); //~
    world.remove::<(Turret, Loaded)>(turret); //~
    let _ = Schedule::builder().add((Stage::Update, aim)); //~
}
