//! Commands and events come out the same from every loop, and each is dropped once.

use crate::support::*;
use ecs::prelude::*;
use std::sync::Arc;

#[derive(Event, Clone, PartialEq, Debug)]
struct Odd(u8, u16, Box<u32>);

#[derive(Event, Clone, PartialEq, Debug)]
#[repr(align(64))]
struct Large([u32; 40]);

#[derive(Event)]
struct Nothing;

fn note(world: &mut World, number: u32) {
    world.resource_mut::<Seen<u32>>().0.push(number);
}

#[test]
fn events_of_any_size_and_number_keep_their_order() {
    #[system]
    fn send(a: &A, mut odd: EventWriter<Odd>, mut large: EventWriter<Large>, mut nothing: EventWriter<Nothing>) {
        for nth in 0..a.0 % 7 {
            if nth == 4 {
                odd.write_batch([Odd(4, 1, Box::new(a.0))]);
            } else {
                odd.write(Odd(nth as u8, 1, Box::new(a.0)));
            }
        }
        if a.0.is_multiple_of(100) {
            large.write(Large([a.0; 40]));
            nothing.write(Nothing);
        }
    }

    let odd: Vec<_> = (0..MANY).flat_map(|a| (0..a % 7).map(move |nth| Odd(nth as u8, 1, Box::new(a)))).collect();
    let large: Vec<_> = (0..MANY).step_by(100).map(|a| Large([a; 40])).collect();
    for threads in [1, 3] {
        let (mut world, mut schedule) = (World::new(), eager(threads).add(send).build().unwrap());
        spawn_numbered(&mut world, MANY);
        for _ in 0..CONTEST {
            tick(&mut schedule, &mut world);
            assert!(world.events::<Odd>().eq(&odd) && world.events::<Large>().eq(&large));
            assert_eq!(world.events::<Nothing>().len(), large.len());
        }
    }
}

#[test]
fn commands_keep_their_order_and_their_handles() {
    #[system]
    fn command(a: &A, mut commands: Commands) {
        let (a, bulk) = (a.0, [a.0; 50]);
        if a.is_multiple_of(3) {
            let first = commands.spawn(B(a));
            if a.is_multiple_of(2) {
                let second = commands.spawn(B(a + 1));
                commands.queue(move |world| note(world, bulk[49]));
                commands.with_id(second, |world, id| note(world, world.get::<B>(id).unwrap().0));
            }
            commands.with_id(first, |world, id| note(world, world.get::<B>(id).unwrap().0));
        }
    }

    let of = |a: u32| if a.is_multiple_of(2) { vec![a, a + 1, a] } else { vec![a] };
    let expected: Vec<u32> = (0..MANY).step_by(3).flat_map(of).collect();
    for threads in [1, 3] {
        let (mut world, mut schedule) = (new_world(), eager(threads).add(command).build().unwrap());
        spawn_numbered(&mut world, MANY);
        (0..CONTEST).for_each(|_| assert_eq!(numbers_seen(&mut schedule, &mut world), expected));
    }
}

#[test]
fn a_panic_drops_each_output_once() {
    #[derive(Resource)]
    struct Share(Arc<()>);
    #[derive(Event)]
    struct Carries(#[expect(dead_code)] Arc<()>);

    #[system]
    fn send(a: &mut A, share: Res<Share>, gate: Res<Gate>, mut events: EventWriter<Carries>, mut commands: Commands) {
        for _ in 0..a.0 % 4 {
            let kept = share.0.clone();
            events.write(Carries(kept.clone()));
            commands.queue(move |_| drop(kept));
        }
        assert!(gate.0 || a.0 != 1503, "boom");
    }

    for threads in [1, 3] {
        let (mut world, mut schedule, share) = (new_world(), eager(threads).add(send).build().unwrap(), Arc::new(()));
        world.insert_resource(Share(share.clone()));
        spawn_numbered(&mut world, MANY);
        for _ in 0..CONTEST {
            world.insert_resource(Gate(false));
            assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "boom");
            assert_eq!(Arc::strong_count(&share), 2);
            world.insert_resource(Gate(true));
            tick(&mut schedule, &mut world);
            assert_eq!(Arc::strong_count(&share), 2 + (0..MANY as usize).map(|a| a % 4).sum::<usize>());
        }
    }
}
