//! Parameters that could reach one value twice are refused when the schedule is built.
//!
//! The types here are generic, so the compiler cannot tell them apart and the run-time check must.

use crate::support::*;
use ecs::prelude::*;

#[derive(Component, Resource, Default)]
struct Generic<T>(T);

type Cell = Generic<u32>;

#[derive(Relation)]
struct Bond<T>(T);

#[derive(Relation)]
#[relation(reflexive)]
struct Knows;

#[track_caller]
fn assert_refused<M>(system: impl IntoSystems<M>, words: &[&str]) {
    assert_mentions(Schedule::builder().add(system).build().unwrap_err(), words);
}

#[test]
fn a_component_is_written_and_read_in_either_order() {
    #[system]
    fn write_first(_written: &mut Cell, _read: &Cell) {}
    #[system]
    fn read_first(_read: Option<&Cell>, _written: Mut<Cell>) {}
    #[system(per_chunk)]
    fn slices(_left: &mut [Cell], _right: &mut [Cell]) {}

    assert_refused(write_first, &["`write_first`", "`_written`", "`_read`", "`Generic<u32>`"]);
    assert_refused(read_first, &["`read_first`", "`_written`", "`_read`"]);
    assert_refused(slices, &["`_left`", "`_right`"]);
}

#[test]
fn a_generic_system_aliases_only_in_some_instances() {
    #[system]
    fn touch<Written: Component, Read: Component>(_written: &mut Written, _read: &Read) {}

    assert_refused(touch::<Cell, Cell>, &["`touch<Generic<u32>, Generic<u32>>`"]);
    assert!(Schedule::builder().add(touch::<Cell, Generic<u8>>).build().is_ok());
}

#[test]
fn a_query_reaches_the_row_of_its_loop() {
    #[system]
    fn writes_row(_own: &mut Cell, _all: Query<&Cell>) {}
    #[system]
    fn writes_others(_own: &Cell, _all: Query<&mut Cell, With<Tag>>) {}

    assert_refused(writes_row, &["`_own`", "`_all`"]);
    assert_refused(writes_others, &["`_own`", "`_all`"]);
}

#[test]
fn a_query_borrows_what_it_writes_again() {
    #[exclusive]
    fn twice(_query: Query<(&mut Cell, Option<&Cell>)>) {}

    assert_refused(twice, &["`_query`", "`Generic<u32>` twice"]);
    let message = panic_message(|| World::new().query_mut::<(&Cell, (Entity, &mut Cell))>().is_empty());
    assert_mentions(message, &["`Generic<u32>` twice"]);
}

#[test]
#[allow(clippy::type_complexity)]
fn option_or_and_has_prove_no_disjointness() {
    #[exclusive]
    fn by_option(_left: Query<(&mut Cell, Option<&Tag>)>, _right: Query<&Cell, Without<Tag>>) {}
    #[exclusive]
    fn by_has(_left: Query<(&mut Cell, Has<Tag>)>, _right: Query<&Cell, Without<Tag>>) {}
    #[exclusive]
    fn by_or(_left: Query<&mut Cell, Or<(With<Tag>, With<A>)>>, _right: Query<&Cell, Without<Tag>>) {}
    #[exclusive]
    fn by_not_both(_left: Query<&mut Cell, Not<(With<Tag>, With<A>)>>, _right: Query<&Cell, With<Tag>>) {}
    #[exclusive]
    fn by_not_changed(_left: Query<&mut Cell, Not<Changed<Tag>>>, _right: Query<&Cell, With<Tag>>) {}

    assert_refused(by_option, &["`_left`", "`_right`"]);
    assert_refused(by_has, &["`_left`", "`_right`"]);
    assert_refused(by_or, &["`_left`", "`_right`"]);
    assert_refused(by_not_both, &["`_left`", "`_right`"]);
    assert_refused(by_not_changed, &["`_left`", "`_right`"]);
}

#[test]
fn with_and_without_prove_disjointness() {
    #[system(Without<Tag>, parallel)]
    fn follow(own: &mut Cell, leaders: Query<&Cell, With<Tag>>) {
        own.0 = leaders.single().unwrap().0;
    }

    let mut world = World::new();
    let follower = world.spawn(Generic(0_u32));
    world.spawn((Generic(7_u32), Tag));
    world.run(follow).unwrap();
    assert_eq!(world.get::<Cell>(follower).unwrap().0, 7);
}

#[test]
fn a_resource_is_written_and_read() {
    #[exclusive]
    fn directly(_read: Option<Res<Cell>>, _written: ResMut<Cell>) {}
    #[system]
    fn by_workers(_a: &A, _own: PerWorker<u8>, _all: Res<WorkerLocal<u8>>) {}

    assert_refused(directly, &["`_read`", "`_written`", "`Generic<u32>`"]);
    assert_refused(by_workers, &["`_own`", "`_all`", "`WorkerLocal<u8>`"]);
}

#[test]
fn one_type_as_a_component_and_as_a_resource_is_two_things() {
    #[system]
    fn copy(component: &mut Cell, resource: Res<Cell>) {
        component.0 = resource.0;
    }

    let mut world = World::new();
    let entity = world.spawn(Generic(0_u32));
    world.insert_resource(Generic(7_u32));
    world.run(copy).unwrap();
    assert_eq!(world.get::<Cell>(entity).unwrap().0, 7);
}

#[test]
fn a_self_pair_would_put_one_entity_at_both_ends() {
    #[for_each_pair(Knows)]
    fn writes_source(_own: &mut Cell, #[target] _other: &Cell) {}
    #[for_each_pair(Knows)]
    fn writes_target(_own: &Cell, #[target] _other: Option<Mut<Cell>>) {}
    #[for_each_pair(Knows, With<Tag>, target(Without<Tag>))]
    fn ends_differ(_own: &mut Cell, #[target] _other: &Cell) {}

    assert_refused(writes_source, &["`_own`", "`_other`"]);
    assert_refused(writes_target, &["`_own`", "`_other`"]);
    assert!(Schedule::builder().add(ends_differ).build().is_ok());
}

#[test]
fn a_pair_loop_reaches_what_it_writes_by_another_way() {
    #[for_each_pair(Bond<u8>)]
    fn target_twice(#[target] _written: &mut Cell, #[target] _read: &Cell) {}
    #[for_each_pair(Bond<u8>)]
    fn target_by_query(#[target] _written: &mut Cell, _read: Query<&Cell>) {}
    #[for_each_pair(Bond<u8>)]
    fn payload_by_reader(#[pair] _written: &mut Bond<u8>, _read: PairReader<Bond<u8>>) {}

    assert_refused(target_twice, &["`_written`", "`_read`"]);
    assert_refused(target_by_query, &["`_written`", "`_read`"]);
    assert_refused(payload_by_reader, &["`_written`", "`_read`", "`Bond<u8>`"]);
}

#[test]
fn parallel_is_refused_if_sources_read_each_other() {
    #[for_each_pair(Bond<u8>, parallel)]
    fn spread(_own: &mut Cell, #[target] _other: &Cell) {}

    assert_refused(spread, &["`parallel`", "`_own`", "`_other`"]);
}

#[test]
fn run_refuses_an_alias_before_anything_runs() {
    #[system]
    fn aliased(_written: &mut Cell, _read: &Cell) {}

    let mut world = World::new();
    world.spawn(A(0));
    assert_mentions(world.run((increment, aliased)).unwrap_err(), &["`aliased`"]);
    assert_eq!(values(&world), [0]);
}
