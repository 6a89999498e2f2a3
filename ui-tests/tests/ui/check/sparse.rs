use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(split, sparse)] //~
struct Both(f32, f32);
#[derive(Component)]
#[component(sparse)]
struct Burning(f32);
#[derive(Component)]
struct Health(f32);

#[system(per_chunk)]
fn burn(health: &mut [Health], burning: &[Burning]) {} //~

#[system(per_chunk, Without<Burning>)] //~
fn heal(health: &mut [Health]) {}

fn main() {}
