//! Events and removals: each reader gets each once, and the world keeps them no longer than that.

use crate::support::*;
use ecs::TickError;
use ecs::prelude::*;

#[exclusive]
fn ping_frame(time: Res<Time>, mut pings: EventWriter<Ping>) {
    pings.write(Ping(time.frame() as u32));
}

#[exclusive]
fn mourn(removed: RemovedComponents<A>, mut seen: ResMut<Seen<Entity>>) {
    seen.0.extend(removed.read());
}

fn kept(world: &World) -> Vec<u32> {
    world.events::<Ping>().map(|ping| ping.0).collect()
}

#[test]
fn a_later_reader_gets_an_event_in_its_tick_and_an_earlier_one_in_the_next() {
    let (mut world, mut schedule) = (new_world(), schedule_of((hear, say::<0>, ping_frame, hear)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 1]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 0, 2]);
    world.send_event(Ping(9));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2, 9, 0, 9, 3]);
}

#[test]
fn events_merge_by_system_and_then_by_row_on_any_threads() {
    #[system]
    fn ping_rows<const OFFSET: u32>(a: &A, mut pings: EventWriter<Ping>) {
        pings.write(Ping(OFFSET + a.0));
    }

    for (threads, fusion) in [(1, true), (4, true), (4, false)] {
        let mut world = new_world();
        spawn_numbered(&mut world, MANY);
        let mut schedule =
            eager(threads).fusion(fusion).add((ping_rows::<0>, ping_rows::<MANY>, hear)).build().unwrap();
        assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(0..2 * MANY));
    }
}

#[test]
fn every_call_of_a_run_sees_the_same_batch() {
    #[system]
    fn echo(a: &mut A, heard: EventReader<Ping>, mut pings: EventWriter<Ping>) {
        assert_eq!(heard.read().count(), heard.len());
        a.0 = heard.read().map(|ping| ping.0).sum();
        pings.write(Ping(1));
    }

    let (mut world, mut schedule) = (World::new(), schedule_of(echo));
    spawn_numbered(&mut world, MANY);
    world.send_event(Ping(7));
    tick(&mut schedule, &mut world);
    assert_eq!(values(&world), [7; MANY as usize]);
}

#[test]
fn an_event_with_no_reader_lasts_until_the_next_tick_ends() {
    let (mut world, mut schedule) = (new_world(), schedule_of(ping_frame));
    world.send_event(Ping(0));
    assert_eq!(kept(&world), [0]);
    tick(&mut schedule, &mut world);
    assert_eq!(kept(&world), [1]);
    tick(&mut schedule, &mut world);
    assert_eq!(kept(&world), [2]);
    assert_eq!(numbers_seen(&mut schedule_of(hear), &mut world), [2]);
}

#[test]
fn run_if_keeps_a_backlog_until_it_is_read() {
    let (mut world, mut schedule) = (new_world(), schedule_of((ping_frame, (hear, mourn, watch).run_if(is_open))));
    let [changed, despawned, _] = spawn_array(&mut world);
    entities_seen(&mut schedule, &mut world);

    world.insert_resource(Gate(false));
    world.despawn(despawned).unwrap();
    world.insert(changed, A(9)).unwrap();
    (0..500).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(schedule.explain().systems.iter().map(|system| system.backlog).collect::<Vec<_>>(), [0, 500, 1, 0]);

    world.insert_resource(Gate(true));
    assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(1..=502));
    assert_eq!(take_seen::<Entity>(&mut world), [despawned, changed]);
    assert_eq!(kept(&world), [502]);
}

#[test]
fn active_if_discards_a_backlog() {
    let (mut world, mut schedule) = (new_world(), schedule_of((ping_frame, (hear, mourn, watch).active_if(is_open))));
    let [changed, despawned] = spawn_array(&mut world);
    world.insert_resource(Gate(false));
    tick(&mut schedule, &mut world);
    world.despawn(despawned).unwrap();
    world.insert(changed, A(9)).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(kept(&world), [2]);

    world.insert_resource(Gate(true));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3]);
    assert_eq!(take_seen::<Entity>(&mut world), []);
}

#[test]
fn a_reader_in_a_rare_fixed_step_misses_nothing() {
    let builder = Schedule::builder().fixed_step(DT * 100).add_to(Stage::First, ping_frame);
    let (mut world, mut schedule) = (new_world(), builder.add_to(Stage::FixedUpdate, hear).build().unwrap());
    (0..299).for_each(|_| tick(&mut schedule, &mut world));
    assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(1..=300));
    assert_eq!(kept(&world), [300]);
}

#[test]
fn finished_and_dropped_readers_hold_nothing_back() {
    let mut world = new_world();
    let mut writer = Schedule::builder().add_to(Stage::Startup, hear).add(ping_frame).build().unwrap();
    let mut idle = schedule_of(hear);
    tick(&mut idle, &mut world);
    world.run(hear).unwrap();
    (0..3).for_each(|_| tick(&mut writer, &mut world));
    assert_eq!(kept(&world), [2, 3, 4]);
    drop(idle);
    tick(&mut writer, &mut world);
    assert_eq!(kept(&world), [5]);
}

#[test]
fn a_backlog_past_the_limit_fails_the_tick_and_loses_nothing() {
    let builder = Schedule::builder().max_backlog(3).add((ping_frame, hear.run_if(is_open)));
    let (mut world, mut schedule) = (new_world(), builder.build().unwrap());
    world.insert_resource(Gate(false));
    (0..4).for_each(|_| tick(&mut schedule, &mut world));
    let error = schedule.tick(&mut world, DT).unwrap_err();
    assert!(matches!(error, TickError::Backlog { unread: 5, .. }));
    assert_mentions(error, &["`hear`", "`Ping`", "active_if"]);

    world.insert_resource(Gate(true));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_removal_is_reported_however_the_component_went() {
    let (mut world, mut schedule) = (new_world(), schedule_of(mourn));
    tick(&mut schedule, &mut world);
    let [stripped, parent, child, moved] = spawn_array(&mut world);
    world.relate(child, parent, ChildOf).unwrap();
    let bare = world.spawn(B(0));

    world.remove::<A>(stripped);
    world.remove::<A>(stripped);
    world.despawn(parent).unwrap();
    world.despawn(bare).unwrap();
    world.insert(moved, (A(9), Tag)).unwrap();
    assert_eq!(entities_seen(&mut schedule, &mut world), [stripped, parent, child]);
    world.clear();
    assert_eq!(entities_seen(&mut schedule, &mut world), [moved]);
    assert_eq!(entities_seen(&mut schedule, &mut world), []);
}
