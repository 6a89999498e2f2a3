use ecs::prelude::*;
use ecs::{Random, Single};

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Scale([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Transform([f32; 12]);

#[derive(Component)]
struct Pos(f32);
#[derive(Component)]
struct Player;

#[system]
fn jitter(pos: &mut Pos, mut random: Random) {
    pos.0 += random.f32();
}

#[system(Without<Player>)]
fn chase(pos: &mut Pos, player: Single<&Pos, With<Player>>) {
    pos.0 = player.0;
}

#[exclusive]
fn once() {}

#[test]
fn builds() {
    let mut world = World::new();
    let ship = world.spawn(Transform([0.0; 12]));
    assert!(world.get::<Transform>(ship).is_some());
    Schedule::builder().add((jitter, chase, once)).build().unwrap();
}
