//! `chain`, `apply_commands`, and events that commands send.

use crate::support::*;
use ecs::prelude::*;
use ecs::{BuildError, apply_commands};

fn said<M>(systems: impl IntoSystems<M>) -> Vec<u32> {
    numbers_seen(&mut schedule_of(systems), &mut new_world())
}

#[test]
fn a_chain_holds_when_its_first_member_is_ordered_later() {
    assert_eq!(said(((say::<0>.after(say::<2>), say::<1>), say::<2>)), [1, 2, 0]);
    assert_eq!(said((say::<9>, (say::<0>.after(say::<2>), (), say::<1>).chain(), say::<2>)), [9, 2, 0, 1]);
}

#[test]
fn a_chain_orders_only_its_own_members_and_instances() {
    assert_eq!(said(((say::<0>.after(say::<1>), say::<1>), say::<2>).chain()), [1, 0, 2]);
    assert_eq!(said(((say::<0>, say::<1>).chain(), (say::<1>, say::<0>).chain())), [0, 1, 1, 0]);
    let cycle = Schedule::builder().add((say::<0>.after(say::<1>), say::<1>).run_if(is_open).chain()).build();
    assert!(matches!(cycle, Err(BuildError::Cycle { .. })));
}

#[test]
fn only_apply_commands_applies_commands_and_it_may_be_repeated() {
    #[exclusive]
    fn add(mut commands: Commands) {
        commands.spawn(A(0));
        commands.send_event(Ping(7));
    }
    #[exclusive]
    fn count(all: Query<&A>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(all.iter().count() as u32);
    }

    for builder in every_setting() {
        let systems = (add, count, hear, apply_commands, count, hear, add, apply_commands, count).chain();
        let mut schedule = builder.add(systems).build().unwrap();
        assert_eq!(numbers_seen(&mut schedule, &mut new_world()), [0, 1, 7, 2]);
        assert_eq!(schedule.explain().systems[3].name, "apply_commands");
    }
}
