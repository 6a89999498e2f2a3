//! Time and memory per entity of saves, checksums and scenes, from 100,000 to 1M entities.
//!
//! Exits with 1 if a cost per entity grows by more than [`TOLERANCE`].

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const SIZES: [usize; 3] = [100_000, 300_000, 1_000_000];
/// A buffer that doubles can be up to twice the size of its contents.
const TOLERANCE: f64 = 2.0;
const RUNS: usize = 3;

#[derive(Component, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize, Deserialize)]
struct Follow(Entity);

/// Three components each, a reference and a parent for every tenth, and a free slot for every tenth.
fn build(entities: usize) -> World {
    let mut world = World::new();
    let bundle = |nth: usize| {
        let (x, y) = ((nth as f32).sin() * 500.0, (nth as f32).cos() * 500.0);
        (Position { x, y }, Velocity { x: y / 7.0, y: x / 7.0 }, Health(nth as u32 % 100))
    };
    let spawned: Vec<Entity> = world.spawn_batch((0..entities / 10 * 11).map(bundle)).collect();
    for (nth, group) in spawned.chunks_exact(11).enumerate() {
        world.despawn(group[0]).unwrap();
        world.insert(group[1], Follow(group[2])).unwrap();
        world.relate(group[3], spawned[nth / 4 * 11 + 4], ChildOf).unwrap();
    }
    Schedule::builder().build().unwrap().tick(&mut world, Duration::from_millis(16)).unwrap();
    world
}

/// Counts the bytes in use on the heap, and their peak.
struct Counting;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

fn count(freed: usize, taken: usize) {
    IN_USE.fetch_sub(freed, Relaxed);
    PEAK.fetch_max(IN_USE.fetch_add(taken, Relaxed) + taken, Relaxed);
}

// SAFETY: every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The best time in nanoseconds and the peak of extra memory in bytes, both per entity, and a result.
fn measure<T>(entities: usize, operation: impl Fn() -> T) -> ([f64; 2], T) {
    let (mut best, mut result) = (Duration::MAX, None);
    let before = IN_USE.load(Relaxed);
    PEAK.store(before, Relaxed);
    for _ in 0..RUNS {
        drop(result.take());
        let start = Instant::now();
        result = Some(black_box(operation()));
        best = best.min(start.elapsed());
    }
    let costs = [best.as_nanos() as f64, (PEAK.load(Relaxed) - before) as f64];
    (costs.map(|cost| cost / entities as f64), result.unwrap())
}

fn main() -> ExitCode {
    let mut registry = Registry::new();
    registry.component::<Position>("position").component::<Velocity>("velocity");
    registry.component::<Health>("health").component::<Follow>("follow");

    let by_size = SIZES.map(|entities| {
        let world = build(entities);
        let (saving, save) = measure(entities, || registry.save(&world).unwrap());
        let (loading, loaded) = measure(entities, || registry.load(&save).unwrap());
        let (summing, checksum) = measure(entities, || registry.checksum(&world).unwrap());
        assert_eq!(registry.checksum(&loaded).unwrap(), checksum);
        let (writing, scene) = measure(entities, || registry.write_scene(&world).unwrap());
        let (reading, (_, added)) = measure(entities, || {
            let mut world = World::new();
            let added = registry.load_scene(&mut world, &scene).unwrap().len();
            (world, added)
        });
        assert_eq!(added, entities);
        let (save, scene) = (save.len() / entities, scene.len() / entities);
        println!("{entities} entities: {save} bytes each in a save, {scene} in a scene");
        [saving, loading, summing, writing, reading]
    });

    println!("\n| Per entity | 100,000 | 300,000 | 1M |\n|---|---|---|---|");
    let mut is_linear = true;
    for (nth, name) in ["save", "load", "checksum", "write_scene", "load_scene"].into_iter().enumerate() {
        let costs = by_size.map(|costs| costs[nth]);
        println!("| `{name}` | {} |", costs.map(|[time, memory]| format!("{time:.0} ns, {memory:.0} B")).join(" | "));
        is_linear &= costs.iter().all(|cost| cost.iter().zip(costs[0]).all(|(&cost, first)| cost <= first * TOLERANCE));
    }
    println!("\nLinear (no cost per entity grew more than {TOLERANCE}×): {}", if is_linear { "yes" } else { "no" });
    ExitCode::from(u8::from(!is_linear))
}
