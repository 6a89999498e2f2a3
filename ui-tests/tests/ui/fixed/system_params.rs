use ecs::{SystemParam, prelude::*};

#[derive(Component)]
struct Health(i32);
#[derive(Resource)]
struct Score(u32);

#[derive(SystemParam)]
struct Healer<'w> {
    all: Query<'w, &'static mut Health>,
    score: ResMut<'w, Score>,
    calls: Local<'w, u32>,
}

#[derive(SystemParam)]
struct Reader<'w, T: Component>(Query<'w, &'static T>);

#[exclusive]
fn heal(mut healer: Healer) {
    healer.score.0 += 1;
}

#[system]
fn compare(_health: &Health, _others: Reader<Health>) {}

#[test]
fn it_builds() {
    Schedule::builder().add((heal, compare)).build().unwrap();
}
