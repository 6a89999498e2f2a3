//! States: the order of a change of mode, and what happens around it.

use crate::support::*;
use ecs::prelude::*;
use ecs::{BuildError, DespawnOnExit, ScheduleBuilder, State, TickError, in_state};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Mode {
    Menu,
    Playing,
}
use Mode::{Menu, Playing};

/// Says 10 and 11 on entering and leaving the menu, 20 and 21 for playing, and 1 or 2 in each tick.
fn game(builder: ScheduleBuilder) -> ScheduleBuilder {
    let builder = builder.on_enter(Playing, say::<20>).on_exit(Playing, say::<21>).state(Menu);
    let running = (say::<1>.run_if(in_state(Menu)), say::<2>.run_if(in_state(Playing)));
    builder.on_enter(Menu, say::<10>).on_exit(Menu, say::<11>).add_to(Stage::First, running)
}

fn set(world: &mut World, mode: Mode) {
    world.resource_mut::<State<Mode>>().set(mode);
}

#[exclusive]
fn play(mut state: ResMut<State<Mode>>) {
    state.set(Playing);
}

#[test]
fn the_last_set_wins_and_exit_runs_before_enter() {
    for builder in every_setting() {
        let (mut world, mut schedule) = (new_world(), game(builder).add_to(Stage::Startup, say::<0>).build().unwrap());
        assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 10, 1]);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
        set(&mut world, Menu);
        set(&mut world, Playing);
        assert_eq!(world.resource::<State<Mode>>().get(), Menu);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [11, 20, 2]);
        set(&mut world, Playing);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [21, 20, 2]);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
    }
}

#[test]
fn a_set_from_on_enter_waits_a_tick_and_one_from_startup_does_not() {
    let (mut world, mut schedule) = (new_world(), game(eager(1)).on_enter(Menu, play).build().unwrap());
    assert_eq!([(); 2].map(|()| numbers_seen(&mut schedule, &mut world)), [vec![10, 1], vec![11, 20, 2]]);
    let mut schedule = game(eager(1)).add_to(Stage::Startup, play).build().unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut new_world()), [10, 11, 20, 2]);
}

#[test]
fn a_set_of_another_state_waits_a_tick_in_either_order() {
    for builder in [game(eager(1).state(true)), game(eager(1)).state(true)] {
        let (mut world, mut schedule) = (new_world(), builder.on_enter(true, play).build().unwrap());
        assert_eq!([(); 2].map(|()| numbers_seen(&mut schedule, &mut world)), [vec![10, 1], vec![11, 20, 2]]);
    }
}

#[exclusive]
fn spawn_for<const PLAYING: bool, const N: u32>(mut commands: Commands) {
    commands.spawn((A(N), DespawnOnExit(if PLAYING { Playing } else { Menu })));
}

#[test]
fn a_set_in_startup_ends_the_first_mode() {
    let (mut world, builder) =
        (new_world(), eager(1).state(Menu).add_to(Stage::Startup, (spawn_for::<false, 0>, play)));
    tick(&mut builder.build().unwrap(), &mut world);
    assert!(world.is_empty());
}

#[test]
fn each_schedule_goes_through_each_change_once() {
    #[exclusive]
    fn count(all: Query<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(100 + all.iter().filter(|a| a.0 == 1).count() as u32);
    }
    let main = eager(1).state(Menu).on_enter(Playing, spawn_for::<true, 1>).on_exit(Playing, count);
    let (mut main, mut view) =
        (main.build().unwrap(), game(eager(1)).on_enter(Playing, spawn_for::<true, 2>).build().unwrap());
    let mut world = new_world();
    tick(&mut main, &mut world);
    assert_eq!(numbers_seen(&mut view, &mut world), [10, 1]);
    for mode in [Playing, Menu, Playing] {
        set(&mut world, mode);
        tick(&mut main, &mut world);
    }
    assert_eq!(
        (numbers_seen(&mut view, &mut world), values(&world)),
        (vec![101, 11, 20, 21, 10, 11, 20, 2], vec![1, 2])
    );

    // The first schedule's `on_exit` finds its entities, although the other has changed the mode.
    set(&mut world, Playing);
    assert_eq!(numbers_seen(&mut view, &mut world), [21, 20, 2]);
    assert_eq!((numbers_seen(&mut main, &mut world), values(&world)), (vec![101], vec![2, 1]));
    // If the first never ticks again, they die a tick later.
    set(&mut world, Menu);
    (0..2).for_each(|_| tick(&mut view, &mut world));
    assert!(world.is_empty());
}

#[test]
fn to_insert_or_load_a_state_is_to_set_its_mode() {
    let (mut world, mut schedule) =
        (new_world(), game(eager(1)).on_enter(Menu, spawn_for::<false, 0>).build().unwrap());
    numbers_seen(&mut schedule, &mut world);
    for expected in [vec![11, 20, 2], vec![2]] {
        world.insert_resource(State::new(Playing));
        assert_eq!((numbers_seen(&mut schedule, &mut world), world.len()), (expected, 0));
    }
    #[cfg(feature = "serde")]
    {
        let scene = r#"{ "resources": { "mode": { "current": "Menu", "next": null, "entered": true } } }"#;
        for (world, schedule, expected) in [
            (&mut world, &mut schedule, vec![21, 10, 1]),
            (&mut new_world(), &mut game(eager(1)).build().unwrap(), vec![10, 1]),
        ] {
            Registry::new().state::<Mode>("mode").load_scene(world, scene).unwrap();
            assert_eq!(numbers_seen(schedule, world), expected);
        }
    }
}

#[test]
fn two_first_modes_are_refused() {
    assert!(eager(1).state(Menu).state(Menu).build().is_ok());
    assert_mentions(eager(1).state(Menu).state(Playing).build().unwrap_err(), &["`Mode`", "`Menu`", "`Playing`"]);
}

#[test]
fn a_single_without_a_match_fails_where_there_is_no_later_turn() {
    #[exclusive]
    fn follow(hero: ecs::Single<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(hero.0);
    }
    let builder = eager(1).state(Menu).add_to(Stage::Startup, play);
    for builder in [
        builder.clone().add_to(Stage::Startup, follow),
        builder.clone().on_enter(Playing, follow),
        builder.on_exit(Menu, follow),
    ] {
        let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
        assert_mentions(
            schedule.tick(&mut world, DT).unwrap_err(),
            &["`follow`", "`Single<&A>`", "no entity", "`apply_commands`"],
        );
        world.spawn(A(7));
        assert_eq!([(); 2].map(|()| numbers_seen(&mut schedule, &mut world)), [vec![7], vec![]]);
    }
}

#[test]
fn each_step_sees_the_commands_of_the_one_before() {
    #[exclusive]
    fn add(mut commands: Commands) {
        commands.spawn((A(0), DespawnOnExit(Menu)));
    }
    #[exclusive]
    fn count(all: Query<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(all.iter().count() as u32);
    }

    let builder = eager(1).state(Menu).on_enter(Menu, add).on_exit(Menu, (count, add)).on_enter(Playing, count);
    let (mut world, mut schedule) = (new_world(), builder.add_to(Stage::First, count).build().unwrap());
    let (parent, child) = (world.spawn(DespawnOnExit(Menu)), world.spawn(A(1)));
    world.relate(child, parent, ChildOf).unwrap();
    world.spawn((A(2), DespawnOnExit(Playing)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3]);
    set(&mut world, Playing);
    assert_eq!((numbers_seen(&mut schedule, &mut world), values(&world)), (vec![3, 1, 1], vec![2]));
}

#[test]
fn a_resting_state_is_unchanged_and_its_systems_keep_no_events() {
    #[exclusive]
    fn changed(state: Res<State<Mode>>) -> bool {
        state.is_changed()
    }

    let builder = eager(1).state(Menu).on_enter(Playing, hear).add(say::<0>.run_if(changed));
    let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
    world.send_event(Ping(7));
    assert_eq!([(); 2].map(|()| numbers_seen(&mut schedule, &mut world)), [vec![0], vec![]]);
    set(&mut world, Playing);
    world.send_event(Ping(8));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [8, 0]);
}

#[test]
fn the_next_tick_finishes_a_change_that_failed() {
    #[exclusive]
    fn fails(gate: Res<Gate>) -> Result<(), String> {
        if gate.0 { Ok(()) } else { Err("closed".into()) }
    }

    let (mut world, mut schedule) = (new_world(), game(eager(1)).on_exit(Menu, (fails, say::<12>)).build().unwrap());
    numbers_seen(&mut schedule, &mut world);
    set(&mut world, Playing);
    world.insert_resource(Gate(false));
    (0..2).for_each(|_| assert!(schedule.tick(&mut world, DT).is_err()));
    world.insert_resource(Gate(true));
    assert_eq!([(); 2].map(|()| numbers_seen(&mut schedule, &mut world)), [vec![11, 12, 20, 2], vec![2]]);
}

#[test]
fn a_state_that_was_never_added_is_named() {
    let error = eager(1).on_enter(Menu, say::<0>).build().unwrap_err();
    assert!(matches!(error, BuildError::UnknownState { .. }));
    assert_mentions(error, &["`Mode`", "never added", "`state`"]);
    for error in [new_world().run(say::<0>.run_if(in_state(Menu))), new_world().run(play)].map(Result::unwrap_err) {
        assert!(matches!(error, TickError::UnknownState { .. }));
        assert_mentions(error, &["`Mode`", "never added", "`state`"]);
    }
}

#[test]
#[cfg(feature = "serde")]
fn a_load_enters_nothing_again_and_keeps_a_pending_change() {
    let mut registry = Registry::new();
    registry.state::<Mode>("mode").transient::<Seen<u32>>();
    let mut world = World::new();
    world.insert_resource(Seen::<u32>(Vec::new()));
    let scene = r#"{
        "resources": { "mode": { "current": "Playing" } },
        "entities": [{ "components": { "mode::despawn_on_exit": "Playing" } }]
    }"#;
    registry.load_scene(&mut world, scene).unwrap();
    assert_eq!(numbers_seen(&mut game(eager(1)).build().unwrap(), &mut world), [20, 2]);
    let resume = |world: &World| {
        let mut loaded = registry.load(&registry.save(world).unwrap()).unwrap();
        loaded.insert_resource(Seen::<u32>(Vec::new()));
        (numbers_seen(&mut game(eager(1)).build().unwrap(), &mut loaded), loaded.len())
    };
    assert_eq!(resume(&world), (vec![2], 1));
    set(&mut world, Menu);
    assert_eq!(resume(&world), (vec![21, 10, 1], 0));
}
