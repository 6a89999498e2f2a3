use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Map([u32; 8192]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Bones([f32; 100]);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Weights([f32; 100]);

#[system(per_chunk)]
fn explore(_maps: &mut [Map], _bones: &[Bones]) {}

#[system]
fn skin(_bones: &Bones, _weights: Option<&Weights>) {}

#[test]
fn main() {
    Schedule::builder().add((explore, skin)).build().unwrap();
}
