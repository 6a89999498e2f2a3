use ecs::{SystemParam, prelude::*};

#[derive(Component)]
struct Health(i32);
#[derive(Resource)]
struct Score(u32);

#[derive(SystemParam)]
struct TwoLifetimes<'w, 's> { //~
    score: Res<'w, Score>,
    calls: Local<'s, u32>,
}

#[derive(SystemParam)]
struct Forever {
    score: Res<'static, Score>, //~
}

#[derive(SystemParam)]
struct Borrowed<'w> {
    all: Query<'w, &'w Health>, //~
}

#[derive(SystemParam)]
struct NoServices<'w> {
    health: &'w Health, //~
    score: Score, //~
}

#[derive(SystemParam)]
struct Everything<'w> {
    world: &'w mut World, //~
}

#[derive(SystemParam)]
struct Healer<'w> {
    all: Query<'w, &'static mut Health>,
    score: ResMut<'w, Score>,
}

#[exclusive]
fn aliased(_healer: Healer, _score: Res<Score>) {} //~

#[system]
fn aliased_row(_health: &Health, _healer: Healer) {} //~

#[derive(SystemParam)]
struct Twice<'w> {
    first: ResMut<'w, Score>,
    second: Res<'w, Score>,
}

#[exclusive]
fn twice(_both: Twice) {} //~

#[exclusive]
fn escapes(healer: Healer, mut kept: Local<Option<&'static mut Score>>) { //~
    *kept = Some(healer.score.into_inner());
}

fn main() {}
