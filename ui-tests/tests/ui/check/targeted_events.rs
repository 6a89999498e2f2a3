use ecs::{On, prelude::*};

#[derive(Component)]
struct Health(i32);
#[derive(Event)]
struct Hit { #[target] victim: Entity }
#[derive(Event)]
struct Quake;
#[derive(Event)]
struct Duel { #[target] first: Entity, #[target] second: Entity } //~
#[derive(Event)]
struct Call { #[target] number: u32 } //~

#[system]
fn shake(health: &mut Health, quake: On<Quake>) {} //~

#[system]
fn twice(health: &mut Health, first: On<Hit>, second: On<Hit>) {} //~

#[exclusive]
fn once(hit: On<Hit>) {} //~

#[system(per_chunk)]
fn many(health: &mut [Health], hit: On<Hit>) {} //~

#[system(parallel)] //~
fn threaded(health: &mut Health, hit: On<Hit>) {}

#[for_each_pair(ChildOf)]
fn paired(health: &mut Health, hit: On<Hit>) {} //~

fn main() {}
