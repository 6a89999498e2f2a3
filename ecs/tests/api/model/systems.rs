//! The schedule of the model test: it reads the news, queues edits, writes components and walks pairs.

use super::kinds::{Edit, Link, Plain};
use super::naive::{News, Pair};
use crate::support::eager;
use crate::tokens::Token;
use ecs::prelude::*;

pub const INJECTED_PANIC: &str = "an injected panic";

pub fn inject_panic() -> ! {
    std::panic::resume_unwind(Box::new(INJECTED_PANIC))
}

/// What the next tick is to do.
#[derive(Resource, Clone, Default, Debug)]
pub struct Orders {
    pub reads_news: bool,
    pub edits: Vec<Edit>,
    pub panics_after_queueing: bool,
    /// The entity whose `Plain` panics once it has had its turn.
    pub panics_at: Option<Entity>,
}

/// What the last tick did.
#[derive(Resource, Default)]
pub struct Report {
    pub news: News,
    pub edits_begun: usize,
    pub spawned: Vec<Entity>,
    pub visits: Vec<Pair>,
    pub reached_last_stage: bool,
}

impl Merge for Report {
    fn merge(&mut self, other: Self) {
        self.visits.extend(other.visits);
    }
}

#[exclusive]
fn reads_news(orders: Res<Orders>) -> bool {
    orders.reads_news
}

#[system(Added<Plain>)]
fn note_added(entity: Entity, mut report: ResMut<Report>) {
    assert!(report.news.added.insert(entity));
}

#[exclusive]
fn note_others(
    changed: Query<Entity, Changed<Plain>>,
    removed: RemovedComponents<Plain>,
    events: EventReader<Token>,
    mut report: ResMut<Report>,
) {
    report.news.changed.extend(changed.iter());
    report.news.removed.extend(removed.read());
    report.news.events.extend(events.read().map(|token| token.value));
}

#[exclusive]
fn note_removed_pairs<const K: usize>(removed: RemovedRelations<Link<K>>, mut report: ResMut<Report>) {
    let pairs = removed.read().map(|(source, target, link)| Pair { relation: K, source, target, value: link.0.value });
    report.news.removed_pairs.extend(pairs);
}

/// Alone in its stage, so that it makes its tokens on the test's thread.
#[exclusive]
fn queue_edits(orders: Res<Orders>, mut commands: Commands) {
    for edit in &orders.edits {
        commands.queue(|world| world.resource_mut::<Report>().edits_begun += 1);
        if let Some(spawned) = edit.queue(&mut commands) {
            commands.with_id(spawned, |world, entity| world.resource_mut::<Report>().spawned.push(entity));
        }
    }
    if orders.panics_after_queueing {
        inject_panic();
    }
}

/// What [`bump`] writes, if anything.
pub fn bumped(value: u8) -> Option<u8> {
    (value % 4 < 2).then(|| value + 1)
}

#[system(parallel)]
fn bump(entity: Entity, mut plain: Mut<Plain>, orders: Res<Orders>) {
    if let Some(value) = bumped(plain.0) {
        plain.0 = value;
    }
    if orders.panics_at == Some(entity) {
        inject_panic();
    }
}

#[for_each_pair(Link<K>, With<Plain>, parallel)]
fn walk<const K: usize>(
    source: Entity,
    #[target] target: Entity,
    #[target] plain: &Plain,
    #[pair] link: &mut Link<K>,
    mut report: Reduce<Report>,
) {
    link.0.value = link.0.value.wrapping_add(plain.0);
    report.visits.push(Pair { relation: K, source, target, value: link.0.value });
}

#[exclusive]
fn note_last_stage(mut report: ResMut<Report>) {
    report.reached_last_stage = true;
}

pub fn schedule(threads: usize) -> Schedule {
    let removed_pairs = (
        note_removed_pairs::<0>,
        note_removed_pairs::<1>,
        note_removed_pairs::<2>,
        note_removed_pairs::<3>,
        note_removed_pairs::<4>,
        note_removed_pairs::<5>,
    );
    eager(threads)
        .add_to(Stage::First, (note_added, note_others, removed_pairs).run_if(reads_news))
        .add_to(Stage::PreUpdate, queue_edits)
        .add(bump)
        .add_to(Stage::PostUpdate, (walk::<0>, walk::<1>, walk::<2>, walk::<3>, walk::<4>, walk::<5>))
        .add_to(Stage::Last, note_last_stage)
        .build()
        .unwrap()
}
