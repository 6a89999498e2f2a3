//! `On`: a call for each event, on its target.

use crate::support::*;
use ecs::prelude::*;
use ecs::{On, Random};

#[derive(Event)]
struct Hit {
    #[target]
    victim: Entity,
    damage: u32,
}

#[derive(Event)]
enum Order {
    Halt(#[target] Entity),
    Follow {
        _leader: Entity,
        #[target]
        who: Entity,
    },
}

#[system(Without<Tag>)]
fn hurt(a: &mut A, hit: On<Hit>, mut pings: EventWriter<Ping>) {
    a.0 = a.0 * 10 + hit.damage;
    pings.write(Ping(a.0));
}

#[test]
fn events_come_in_the_order_sent_and_those_that_miss_count_as_read() {
    for builder in every_setting() {
        let mut world = new_world();
        let ([first, second, shielded, idle], dead) = (spawn_array(&mut world), dead_entity(&mut world));
        world.insert(second, B(0)).unwrap();
        world.insert(shielded, Tag).unwrap();
        let mut schedule = builder.add((hurt, hear, watch)).build().unwrap();
        entities_seen(&mut schedule, &mut world);
        let victims = [second, first, dead, second, shielded, world.spawn(B(0)), second];
        victims.into_iter().zip(1..).for_each(|(victim, damage)| world.send_event(Hit { victim, damage }));
        assert_eq!(numbers_seen(&mut schedule, &mut world), [11, 2, 114, 1147]);
        assert_eq!(take_seen::<Entity>(&mut world), [first, second]);
        assert_eq!(schedule.explain().systems[0].visited, 4);

        world.remove::<Tag>(shielded);
        assert_eq!(numbers_seen(&mut schedule, &mut world), []);
        assert_eq!([shielded, idle].map(|entity| world.get::<A>(entity).unwrap().0), [2, 3]);
    }
}

#[test]
fn each_event_has_its_own_random_numbers_and_commands() {
    #[system]
    fn obey(entity: Entity, order: On<Order>, mut random: Random, mut commands: Commands) {
        let mark = commands.spawn((A(random.u32()), B(matches!(*order, Order::Halt(_)).into())));
        commands.relate(mark, entity, ChildOf);
    }
    let mut world = new_world();
    let (who, leader) = (world.spawn(()), world.spawn(()));
    world.send_event(Order::Halt(who));
    world.send_event(Order::Follow { _leader: leader, who });
    world.run(obey).unwrap();
    assert_eq!(world.pairs::<ChildOf>().sources(who).len(), 2);
    assert_ne!(values(&world)[0], values(&world)[1]);
    assert!(world.query::<&B>().iter().eq(&[B(1), B(0)]));
}
