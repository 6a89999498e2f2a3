use ecs::prelude::*;
use ecs::{Random, Single};

#[derive(Component)]
#[component(split)] //~
struct Scale([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Transform([f32; 12]);

#[derive(Component)]
struct Pos(f32);
#[derive(Component)]
struct Player;

#[system(per_chunk)]
fn jitter(all: &mut [Pos], mut random: Random) { //~
    all.iter_mut().for_each(|pos| pos.0 += random.f32());
}

#[system]
fn chase(pos: &mut Pos, player: Single<&Pos, With<Player>>) { //~
    pos.0 = player.0;
}

#[exclusive(scalar)] //~
fn once() {}

fn main() {}
