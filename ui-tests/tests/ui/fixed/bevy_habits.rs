use ecs::prelude::*;

#[derive(Component)]
struct Turret;
#[derive(Component)]
struct Loaded;

#[exclusive]
fn aim() {}

#[test]
fn builds() {
    let mut world = World::new();
    let (ship, turret) = (world.spawn(()), world.spawn((Turret, Loaded)));
    world.relate(turret, ship, ChildOf).unwrap();
    assert!(world.remove::<Turret>(turret).is_some() && world.remove::<Loaded>(turret).is_some());
    Schedule::builder().add_to(Stage::Update, aim).build().unwrap();
}
