//! What a system misses, and what stands still, while it is not running.

use crate::support::*;
use ecs::prelude::*;
use ecs::{On, Random, State, every, in_state};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Mode {
    Menu,
    Playing,
    Paused,
}
use Mode::{Menu, Paused, Playing};

fn set(world: &mut World, mode: Mode) {
    world.resource_mut::<State<Mode>>().set(mode);
}

#[exclusive]
fn ping<const N: u32>(mut pings: EventWriter<Ping>) {
    pings.write(Ping(N));
}

#[exclusive]
fn roll(mut random: Random, mut seen: ResMut<Seen<u32>>) {
    seen.0.push(random.u32());
}

#[test]
fn events_of_another_mode_never_arrive_and_earlier_ones_wait() {
    #[exclusive]
    fn is_always() -> bool {
        true
    }
    let playing = in_state(Playing);
    for reader in [
        hear.run_if(playing),
        hear.run_if(is_always.and(playing)),
        hear.run_if(not(in_state(Menu).or(in_state(Paused)))),
        hear.run_if(not(in_state(Menu))).run_if(not(in_state(Paused))),
    ] {
        let builder = eager(1)
            .state(Menu)
            .add(reader)
            .add_to(Stage::Last, (ping::<1>.run_if(playing), ping::<2>.run_if(not(playing))));
        let (mut world, mut schedule) =
            (new_world(), builder.on_enter(Playing, ping::<3>).max_backlog(10).build().unwrap());
        let mut play = |mode, ticks| {
            world.get_resource_mut::<State<Mode>>().into_iter().for_each(|mut state| state.set(mode));
            world.send_event(Ping(4));
            let seen: Vec<_> = (0..ticks).flat_map(|_| numbers_seen(&mut schedule, &mut world)).collect();
            assert!(world.events::<Ping>().len() <= 5, "a waiting event holds on to no others");
            seen
        };
        assert_eq!([play(Menu, 60), play(Playing, 2)], [vec![], vec![3, 1]]);
        assert_eq!([play(Paused, 60), play(Menu, 1), play(Playing, 1)], [vec![], vec![], vec![1, 4, 3]]);
    }
}

#[test]
fn events_wait_for_another_schedule_through_restores_back_and_forth() {
    for restores in (1..5).flat_map(|first| (0..5).map(move |second| [first, second])) {
        let (mut world, mut game) = (World::new(), schedule_of(()));
        let mut view = eager(1).state(Playing).add(hear.run_if(in_state(Playing))).build().unwrap();
        world.insert_resource(Seen::<u32>(Vec::new()));
        world.transient::<Seen<u32>>();
        world.send_event(Ping(0));
        assert_eq!(numbers_seen(&mut view, &mut world), [0]);
        world.send_event(Ping(1));
        let mut snapshots = vec![game.snapshot(&mut world).unwrap()];
        world.send_event(Ping(2));
        set(&mut world, Paused);
        for missed in 3..7 {
            assert_eq!(numbers_seen(&mut view, &mut world), []);
            world.send_event(Ping(missed));
            snapshots.push(game.snapshot(&mut world).unwrap());
        }

        restores.iter().for_each(|&at| game.restore(&mut world, &snapshots[at]).unwrap());
        set(&mut world, Playing);
        // The first snapshot is older than the second event.
        let waiting: &[u32] = if restores[1] == 0 { &[1] } else { &[1, 2] };
        assert_eq!(numbers_seen(&mut view, &mut world), waiting, "after restoring {restores:?}");
    }
}

#[test]
fn so_it_is_for_aimed_events_and_for_conditions_but_changes_wait() {
    #[derive(Event)]
    struct Hit(#[target] Entity, u32);
    #[system]
    fn hurt(_: &A, hit: On<Hit>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(hit.1);
    }
    #[exclusive]
    fn was_clicked(pings: EventReader<Ping>) -> bool {
        !pings.is_empty()
    }
    let systems = (hurt, watch, say::<9>.run_if(was_clicked)).run_if(in_state(Playing));
    let (mut world, mut schedule) = (new_world(), eager(1).state(Playing).add(systems).build().unwrap());
    tick(&mut schedule, &mut world);
    let target = world.spawn(A(0));
    for (number, mode) in [(1, Menu), (2, Playing)] {
        world.send_event(Hit(target, number));
        set(&mut world, mode);
        if mode == Playing {
            world.send_event(Ping(0));
        }
        tick(&mut schedule, &mut world);
    }
    assert_eq!((take_seen::<u32>(&mut world), take_seen::<Entity>(&mut world)), (vec![1], vec![target]));
}

#[test]
fn every_counts_only_the_ticks_in_which_it_is_asked() {
    let is_due = in_state(Playing).and(every(DT * 30));
    let (mut world, mut game) = (new_world(), eager(1).state(Menu).add(say::<1>.run_if(is_due)).build().unwrap());
    let mut view = eager(1).build().unwrap();
    (0..29).for_each(|_| tick(&mut game, &mut world));
    set(&mut world, Playing);
    let is_wave = |_: &u32| {
        view.tick(&mut world, Duration::from_millis(7)).unwrap();
        !numbers_seen(&mut game, &mut world).is_empty()
    };
    assert_eq!((1..=90).filter(is_wave).collect::<Vec<_>>(), [30, 60, 90]);
}

#[test]
fn a_pause_changes_no_random_number() {
    let rolls = |pause: usize| {
        let (mut world, mut schedule) = (new_world(), schedule_of(roll.run_if(is_open)));
        for is_open in [vec![false; pause], vec![true; 2], vec![false; pause], vec![true; 2]].concat() {
            world.insert_resource(Gate(is_open));
            tick(&mut schedule, &mut world);
        }
        take_seen::<u32>(&mut world)
    };
    assert_eq!((rolls(7), rolls(0).len()), (rolls(0), 4));
}

#[test]
fn each_run_and_each_new_schedule_draws_new_numbers() {
    let mut world = new_world();
    for _ in 0..6 {
        world.run(roll).unwrap();
        tick(&mut schedule_of(roll), &mut world);
    }
    assert_eq!(take_seen::<u32>(&mut world).into_iter().collect::<std::collections::BTreeSet<_>>().len(), 12);
}
