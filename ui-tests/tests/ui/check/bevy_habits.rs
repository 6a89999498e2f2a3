use ecs::prelude::*;

/// Stands for Bevy's crate.
mod bevy {
    pub struct Res<'w, R>(pub &'w R);
    pub struct Commands;
}

#[derive(Component)]
struct Turret;

#[exclusive]
fn aim() {}

#[exclusive]
fn wait(_time: bevy::Res<Time>) {} //~

mod glob {
    use super::bevy::*;

    #[ecs::exclusive]
    fn spawn(_commands: Commands, _time: Option<Res<ecs::Time>>) {} //~ //~
}

fn main() {
    let mut world = World::new();
    let tank = world.spawn((Turret, ChildOf)); //~
    world.spawn((Turret, ChildOf(tank))); //~
    let _ = Schedule::builder().add((Stage::Update, aim)); //~
}
