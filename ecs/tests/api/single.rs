//! `Single`, and `Query::single` in a loop.

use crate::support::*;
use ecs::prelude::*;
use ecs::{QueryError, Single, TickError};

#[system(Without<Tag>)]
fn follow(a: &mut A, leader: Single<(Entity, &A), With<Tag>>) {
    a.0 = leader.1.0 + leader.0.index();
}

#[test]
fn it_follows_the_one_match_and_fails_for_several() {
    for builder in every_setting() {
        let (mut world, mut schedule) = (World::new(), builder.add((increment, follow)).build().unwrap());
        let entities = spawn_numbered(&mut world, MANY);
        tick(&mut schedule, &mut world);
        assert_eq!(world.get::<A>(entities[0]), Some(&A(1)));

        world.insert(entities[50], Tag).unwrap();
        for ticks in 2..CONTEST {
            tick(&mut schedule, &mut world);
            assert_eq!(world.get::<A>(entities[2000]), Some(&A(50 + ticks + 50)));
        }
        world.insert(entities[60], (Tag, B(0))).unwrap();
        let error = schedule.tick(&mut world, DT).unwrap_err();
        assert!(matches!(error, TickError::ManyMatches { .. }));
        assert_mentions(error, &["`follow`", "`Single<(Entity, &A), With<Tag>>`", "several"]);
    }
}

#[test]
fn without_a_match_events_are_discarded_and_changes_wait() {
    #[system(Changed<A>)]
    fn report(a: &A, _: Single<&Tag>, pings: EventReader<Ping>, total: Res<Total>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend([a.0, pings.len() as u32, total.is_changed().into()]);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(report));
    let ([first, _], tag) = (spawn_array(&mut world), world.spawn(Tag));
    numbers_seen(&mut schedule, &mut world);
    world.despawn(tag).unwrap();
    world.send_event(Ping(0));
    world.insert(first, A(9)).unwrap();
    world.insert_resource(Total(1));
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    world.spawn(Tag);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [9, 0, 1]);
}

#[test]
fn an_option_runs_anyway_and_a_condition_is_false() {
    #[exclusive]
    fn peek(b: Option<Single<&B>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(b.map_or(0, |b| b.0));
    }
    #[exclusive]
    fn is_big(b: Single<&B>) -> bool {
        b.0 > 5
    }

    let (mut world, mut schedule) =
        (new_world(), schedule_of((peek, say::<1>.run_if(is_big), say::<2>.run_if(not(is_big)))));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [0, 2]);
    world.spawn(B(7));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [7, 1]);
    world.spawn(B(8));
    assert_mentions(schedule.tick(&mut world, DT).unwrap_err(), &["`peek`", "`Single<&B>`"]);
}

#[test]
fn it_writes_and_takes_a_filter_that_picks_rows() {
    #[system]
    fn sum(a: &A, mut b: Single<&mut B>) {
        b.0 += a.0;
    }
    #[exclusive]
    fn report(b: Single<&B, Changed<B>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(b.into_inner().0);
    }

    let (mut world, mut schedule) = (new_world(), eager(3).add((sum.run_if(is_open), report)).build().unwrap());
    spawn_numbered(&mut world, MANY);
    world.spawn(B(0));
    (1..CONTEST)
        .for_each(|ticks| assert_eq!(numbers_seen(&mut schedule, &mut world), [ticks * (0..MANY).sum::<u32>()]));
    world.insert_resource(Gate(false));
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
}

#[test]
fn a_query_finds_its_single_match_anew_for_each_run() {
    #[system(With<Tag>)]
    fn look(query: Query<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(match query.single() {
            Ok(a) => a.0,
            Err(QueryError::NoEntity(_)) => 100,
            Err(_) => 200,
        });
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((increment, look)));
    world.spawn(Tag);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [100]);
    let first = world.spawn(A(0));
    (1..CONTEST).for_each(|ticks| assert_eq!(numbers_seen(&mut schedule, &mut world), [ticks]));
    world.spawn((A(40), B(0)));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [200]);
    world.despawn(first).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [42]);
}
