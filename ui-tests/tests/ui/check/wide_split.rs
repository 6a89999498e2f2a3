use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Map([u32; 8192]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Bones([f32; 100]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Weights([f32; 100]);

#[system(per_chunk)]
fn explore(_maps: &mut [Map], _bones: &[Bones]) {} //~

#[system(per_chunk)]
fn skin(_bones: &[Bones], _weights: Option<&[Weights]>) {} //~

fn main() {}
