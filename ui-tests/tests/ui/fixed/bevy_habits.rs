use ecs::prelude::*;

#[derive(Component)]
struct Turret;
#[derive(Component)]
struct Loaded;

#[exclusive]
fn aim() {}

#[exclusive]
fn wait(_time: ecs::Res<Time>) {}

#[exclusive]
fn spawn(_commands: ecs::Commands, _time: Option<ecs::Res<Time>>) {}

fn main() {
    let mut world = World::new();
    let tank = world.spawn(Turret);
    let turret = world.spawn_child(tank, Turret).unwrap();
    world.remove::<(Turret, Loaded)>(turret);
    let _ = Schedule::builder().add_to(Stage::Update, aim);
}
