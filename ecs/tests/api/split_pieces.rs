//! `per_chunk` copies split values to the stack, so it takes only as many bytes as fit there.

use crate::support::{eager, tick};
use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Wide([u32; 128]);

#[derive(Component)]
struct Whole([u32; 1024]);

#[system(per_chunk)]
fn add(wide: Option<&mut [Wide]>, whole: &[Whole]) {
    wide.into_iter().flatten().zip(whole).for_each(|(wide, whole)| wide.0[127] += whole.0[1023]);
}

#[test]
fn the_widest_split_type_that_is_allowed_runs_on_a_small_stack() {
    std::thread::Builder::new().stack_size(1 << 20).spawn(add_to_all).unwrap().join().unwrap();
}

fn add_to_all() {
    let mut world = World::new();
    let entities: Vec<Entity> = (0..1100).map(|_| world.spawn((Wide([1; _]), Whole([2; _])))).collect();
    tick(&mut eager(2).add(add).build().unwrap(), &mut world);
    assert!(entities.iter().all(|&entity| world.remove::<Wide>(entity).is_some_and(|wide| wide.0[127] == 3)));
}
