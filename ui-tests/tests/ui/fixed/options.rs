use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Frozen;

#[system(parallel)]
fn misspelt(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(per_chunk)]
fn misspelt_with_slices(pos: &mut [Position], vel: &[Velocity]) {
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| pos.0 += vel.0);
}

#[system]
fn unknown(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(serial)]
fn repeated(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(parallel)]
fn with_a_value(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[for_each_pair(ChildOf, parents_first)]
fn of_pairs(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[exclusive]
fn of_loops() {}

#[system]
fn of_the_schedule(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(Without<Frozen>)]
fn lower_case_filter(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(With<Player>, Without<Frozen>)]
fn no_comma(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[for_each_pair(ChildOf, target(With<Player>))]
fn no_list(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[system(crate = ecs)]
fn quoted_crate(pos: &mut Position, vel: &Velocity) {
    pos.0 += vel.0;
}

#[test]
fn main() {
    Schedule::builder()
        .add((
            misspelt,
            misspelt_with_slices,
            unknown,
            repeated,
            with_a_value,
            of_pairs,
            of_loops,
            of_the_schedule,
            lower_case_filter,
            no_comma,
            no_list,
            quoted_crate,
        ))
        .build()
        .unwrap();
}
