//! A failure has one outcome, whatever the settings for speed.

use crate::support::*;
use ecs::prelude::*;

#[derive(Event)]
struct Hit;

#[system]
fn hurt(a: &mut A, hits: EventReader<Hit>, mut pings: EventWriter<Ping>) {
    if !hits.is_empty() {
        pings.write(Ping(a.0));
        a.0 += 1_000_000;
    }
}

#[system]
fn fused_bomb(a: &A, gate: Res<Gate>) {
    assert!(gate.0 || a.0 % 1_000_000 != 1500, "boom");
}

#[system]
fn side_bomb(_: &B, gate: Res<Gate>) {
    assert!(gate.0, "boom");
}

#[exclusive]
fn bomb_condition(gate: Res<Gate>) -> bool {
    assert!(gate.0, "boom");
    true
}

#[test]
fn a_neighbour_of_a_panic_acts_on_each_event_once() {
    let bombs = [fused_bomb.into_systems(), side_bomb.into_systems(), say::<0>.run_if(bomb_condition)];
    for (bomb, is_first) in bombs.into_iter().flat_map(|bomb| [(bomb.clone(), false), (bomb, true)]) {
        let outcomes = every_setting().map(|builder| {
            let systems =
                if is_first { (bomb.clone(), hurt).into_systems() } else { (hurt, bomb.clone()).into_systems() };
            let (mut world, mut schedule) = (new_world(), builder.add(systems).build().unwrap());
            spawn_numbered(&mut world, MANY);
            world.spawn(B(0));
            tick(&mut schedule, &mut world);

            world.send_event(Hit);
            world.insert_resource(Gate(false));
            assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "boom");
            let (after_panic, mut pings) = (values(&world), world.events::<Ping>().len());
            world.insert_resource(Gate(true));
            tick(&mut schedule, &mut world);
            pings += world.events::<Ping>().len();
            assert!(values(&world).into_iter().eq(1_000_000..1_000_000 + MANY), "{bomb:?}");
            assert_eq!(pings, MANY as usize, "{bomb:?}");
            after_panic
        });
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{bomb:?}");
    }
}

#[test]
fn a_system_that_had_to_wait_for_the_panicking_one_does_not_run() {
    #[exclusive]
    fn first(_seen: ResMut<Seen<u32>>) {
        panic!("first");
    }
    #[system]
    fn second(_: &A) {
        panic!("second");
    }

    for builder in every_setting() {
        let (mut world, mut schedule) = (new_world(), builder.add((first, second, say::<1>)).build().unwrap());
        spawn_numbered(&mut world, MANY);
        for _ in 0..3 {
            assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "first");
        }
        assert_eq!(take_seen::<u32>(&mut world), []);
    }
}

#[exclusive]
fn spawn_player(mut commands: Commands) {
    commands.spawn(Tag);
}

#[test]
fn startup_spawns_once_whatever_fails() {
    #[exclusive]
    fn panics_once(mut has_run: Local<bool>, mut commands: Commands) {
        commands.spawn(A(0));
        assert!(std::mem::replace(&mut *has_run, true), "boom");
    }
    #[exclusive]
    fn fails_once(
        mut has_run: Local<bool>,
        mut commands: Commands,
        mut pings: EventWriter<Ping>,
    ) -> Result<(), String> {
        commands.spawn(A(1));
        pings.write(Ping(1));
        if std::mem::replace(&mut *has_run, true) { Ok(()) } else { Err("not yet".into()) }
    }

    for builder in every_setting() {
        let builder = builder.add_to(Stage::Startup, (spawn_player, panics_once, fails_once, spawn_player)).add(hear);
        let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
        assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "boom");
        assert_eq!((world.query::<&Tag>().count(), values(&world)), (1, vec![]));
        assert_mentions(schedule.tick(&mut world, DT).unwrap_err(), &["not yet"]);
        assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
        assert_eq!((world.query::<&Tag>().count(), values(&world)), (2, vec![0, 1]));
    }
}
