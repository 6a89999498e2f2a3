//! Values without a size, with a wide alignment, or both, wherever the library stores them.

use crate::support::*;
use crate::tokens::*;
use ecs::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[system]
fn copy_through_commands<T: Counted + Event>(value: &mut T, mut commands: Commands, mut events: EventWriter<T>) {
    // A command of an odd size first, so that the next one starts at an odd address.
    let odd = [value.read(); 3];
    commands.queue(move |world| world.resource_mut::<Total>().0 += odd.len() as u32);
    commands.spawn((T::make(value.read()), Tag));
    events.write(T::make(value.read()));
}

fn stays_aligned_and_drops_once<T: Counted + Event + Relation>() {
    let expected: Vec<u8> = (0..100).map(|value| T::make(value).read()).collect();
    let mut world = new_world();
    let entities: Vec<_> = (0..100).map(|value| world.spawn(T::make(value))).collect();
    let hub = world.spawn(());
    for (&entity, value) in entities.iter().zip(0..) {
        world.insert(entity, A(0)).unwrap();
        world.relate(hub, entity, T::make(value)).unwrap();
    }
    tick(&mut schedule_of(copy_through_commands::<T>), &mut world);

    assert!(world.query_filtered::<&T, With<A>>().iter().map(T::read).eq(expected.clone()));
    assert!(world.query_filtered::<&T, With<Tag>>().iter().map(T::read).eq(expected.clone()));
    assert!(world.events::<T>().map(T::read).eq(expected.clone()));
    assert!(world.pairs::<T>().targets(hub).map(|(_, payload)| payload.read()).eq(expected.clone()));
    assert_eq!(world.remove::<T>(entities[7]).map(|value| value.read()), Some(expected[7]));
    assert_eq!(live(), 399);
    drop(world);
    assert_eq!(live(), 0);
}

#[test]
fn a_type_without_a_size() {
    stays_aligned_and_drops_once::<Empty>();
}

#[test]
fn a_type_aligned_to_128_bytes() {
    stays_aligned_and_drops_once::<Aligned>();
}

#[test]
fn a_type_aligned_to_128_bytes_without_a_size() {
    stays_aligned_and_drops_once::<AlignedEmpty>();
}

#[test]
fn a_type_of_nine_bytes() {
    stays_aligned_and_drops_once::<Token>();
}

#[test]
fn a_large_type() {
    stays_aligned_and_drops_once::<Large>();
}

#[test]
fn a_write_through_a_shared_reference_reaches_the_world() {
    #[derive(Component)]
    struct Hits(AtomicU32);

    #[system]
    fn hit(hits: &Hits) {
        hits.0.fetch_add(1, Relaxed);
    }

    let mut world = World::new();
    let entity = world.spawn(Hits(AtomicU32::new(0)));
    world.run(hit).unwrap();
    assert_eq!(world.get::<Hits>(entity).unwrap().0.load(Relaxed), 1);
}

#[test]
fn a_loop_needs_no_stack_for_the_huge_values_that_it_borrows() {
    const BYTES: usize = 256 << 10;

    #[derive(Component, Resource, Clone, Copy)]
    struct Huge<const N: usize>([u8; BYTES]);

    #[system]
    fn add(read: &Huge<0>, written: &mut Huge<1>, mut resource: ResMut<Huge<2>>) {
        written.0[0] += read.0[0];
        resource.0[0] += written.0[0];
    }

    fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
        let builder = std::thread::Builder::new().stack_size(bytes);
        std::thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
    }

    let mut world = World::new();
    with_stack(256 * BYTES, || {
        world.spawn((Huge::<0>([1; BYTES]), Huge::<1>([2; BYTES])));
        world.insert_resource(Huge::<2>([4; BYTES]));
    });
    with_stack(BYTES, || tick(&mut schedule_of(add), &mut world));
    assert_eq!(world.resource::<Huge<2>>().0[0], 7);
}
