//! The systems and conditions that random schedules are made of, each followed by its plain twin.
//!
//! `W` is the number of the `Value` that a system writes, and `R` of the one it reads.

use super::data::*;
use super::reference::{Memory, Plain};
use ecs::System;
use ecs::prelude::*;
use std::fmt;

pub struct SystemKind {
    pub real: fn() -> Systems,
    pub plain: fn(&mut Plain, &mut Memory),
    pub takes_world: bool,
}

pub struct ConditionKind {
    pub real: fn() -> System<bool>,
    pub plain: fn(&mut Plain, &mut Memory) -> bool,
}

impl fmt::Debug for SystemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", (self.real)())
    }
}

impl fmt::Debug for ConditionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", (self.real)())
    }
}

macro_rules! system_kinds {
    ($($real:expr => $plain:expr),* $(,)?) => {
        &[
            $(SystemKind { real: || $real.into_systems(), plain: $plain, takes_world: false },)*
            SystemKind { real: || census.into_systems(), plain: plain_census, takes_world: true },
            SystemKind { real: || cull.into_systems(), plain: plain_cull, takes_world: true },
        ]
    };
}

pub const SYSTEMS: &[SystemKind] = system_kinds![
    blend::<0, 1> => plain_blend::<0, 1>,
    blend::<1, 2> => plain_blend::<1, 2>,
    blend::<2, 0> => plain_blend::<2, 0>,
    blend_chunks::<1, 0> => plain_blend::<1, 0>,
    nudge::<0> => plain_nudge::<0>,
    nudge::<1> => plain_nudge::<1>,
    nudge::<2> => plain_nudge::<2>,
    spin::<With<Mark>> => plain_spin::<true>,
    spin::<Without<Mark>> => plain_spin::<false>,
    react::<1, 0> => plain_react::<1, 0>,
    react::<2, 1> => plain_react::<2, 1>,
    react::<0, 2> => plain_react::<0, 2>,
    settle => plain_settle,
    greet => plain_greet,
    notice::<0> => plain_notice::<0>,
    notice::<1> => plain_notice::<1>,
    notice::<2> => plain_notice::<2>,
    peek::<0, 1> => plain_peek::<0, 1>,
    peek::<1, 2> => plain_peek::<1, 2>,
    peek::<2, 0> => plain_peek::<2, 0>,
    poke => plain_poke,
    write_notes::<0> => plain_write_notes::<0>,
    write_notes::<2> => plain_write_notes::<2>,
    count_notes => plain_count_notes,
    read_notes => plain_read_notes,
    tally::<0> => plain_tally::<0>,
    tally::<1> => plain_tally::<1>,
    stir => plain_tally::<2>,
    spend => plain_spend,
    number => plain_number,
    churn::<0> => plain_churn::<0>,
    churn::<2> => plain_churn::<2>,
    mourn => plain_mourn,
    pull => plain_pull,
    push => plain_push,
    fail_once => plain_fail_once,
];

pub const CONDITIONS: &[ConditionKind] = &[
    ConditionKind { real: every_other, plain: plain_every_other },
    ConditionKind { real: pot_is_odd, plain: plain_pot_is_odd },
    ConditionKind { real: odd_notes, plain: plain_odd_notes },
    ConditionKind { real: odd_changes, plain: plain_odd_changes },
];

#[system]
fn blend<const W: usize, const R: usize>(written: &mut Value<W>, read: &Value<R>) {
    written.0 = mix(written.0, read.0);
}

#[system(per_chunk)]
fn blend_chunks<const W: usize, const R: usize>(written: &mut [Value<W>], read: &[Value<R>]) {
    written.iter_mut().zip(read).for_each(|(written, read)| written.0 = mix(written.0, read.0));
}

fn plain_blend<const W: usize, const R: usize>(plain: &mut Plain, _: &mut Memory) {
    plain.rows::<R>().into_iter().for_each(|(entity, read)| plain.update::<W>(entity, |old| mix(old, read)));
}

#[system]
fn nudge<const W: usize>(mut value: Mut<Value<W>>, marked: Has<Mark>) {
    if value.0 % 3 == u32::from(*marked) {
        value.0 = mix(value.0, 1);
    }
}

fn plain_nudge<const W: usize>(plain: &mut Plain, _: &mut Memory) {
    for (entity, value) in plain.rows::<W>() {
        if value % 3 == u32::from(plain.is_marked(entity)) {
            plain.update::<W>(entity, |old| mix(old, 1));
        }
    }
}

#[system(F)]
fn spin<F: ecs::QueryFilter>(value: &mut Value<0>) {
    value.0 = mix(value.0, 2);
}

fn plain_spin<const MARKED: bool>(plain: &mut Plain, _: &mut Memory) {
    for (entity, _) in plain.rows::<0>() {
        if plain.is_marked(entity) == MARKED {
            plain.update::<0>(entity, |old| mix(old, 2));
        }
    }
}

#[system(Changed<Value<R>>)]
fn react<const W: usize, const R: usize>(written: Option<&mut Value<W>>, read: &Value<R>, mut drift: Reduce<Drift>) {
    written.into_iter().for_each(|written| written.0 = mix(written.0, read.0));
    drift.0 += read.0 as f32;
}

fn plain_react<const W: usize, const R: usize>(plain: &mut Plain, memory: &mut Memory) {
    for (entity, read) in plain.rows::<R>() {
        if plain.is_changed::<R>(entity, memory) {
            plain.update::<W>(entity, |old| mix(old, read));
        }
    }
}

#[system(Changed<Value<1>>)]
fn settle(mut value: Mut<Value<1>>) {
    if value.0.is_multiple_of(2) {
        value.0 = mix(value.0, 3);
    }
}

fn plain_settle(plain: &mut Plain, memory: &mut Memory) {
    for (entity, value) in plain.rows::<1>() {
        if plain.is_changed::<1>(entity, memory) && value.is_multiple_of(2) {
            plain.update::<1>(entity, |old| mix(old, 3));
        }
    }
}

#[system(Or<(Added<Value<1>>, (Changed<Value<2>>, With<Mark>))>)]
fn greet(entity: Entity, mut notes: EventWriter<Note>) {
    notes.write(Note(entity, 0));
}

fn plain_greet(plain: &mut Plain, memory: &mut Memory) {
    for entity in plain.world.query::<Entity>().iter().collect::<Vec<_>>() {
        if plain.is_added::<1>(entity, memory) || (plain.is_changed::<2>(entity, memory) && plain.is_marked(entity)) {
            plain.notes.push(Note(entity, 0));
        }
    }
}

/// Watches a component without reading it.
#[system(Changed<Value<R>>)]
fn notice<const R: usize>(entity: Entity, mut notes: EventWriter<Note>) {
    notes.write(Note(entity, 1));
}

fn plain_notice<const R: usize>(plain: &mut Plain, memory: &mut Memory) {
    for (entity, _) in plain.rows::<R>() {
        if plain.is_changed::<R>(entity, memory) {
            plain.notes.push(Note(entity, 1));
        }
    }
}

#[system]
fn peek<const W: usize, const R: usize>(value: &mut Value<W>, friend: &Friend, others: Query<&Value<R>>) {
    value.0 = mix(value.0, others.get(friend.0).map_or(0, |other| other.0));
}

fn plain_peek<const W: usize, const R: usize>(plain: &mut Plain, _: &mut Memory) {
    for (entity, _) in plain.rows::<W>() {
        let other = plain.get::<R>(plain.friend(entity)).unwrap_or(0);
        plain.update::<W>(entity, |old| mix(old, other));
    }
}

#[system]
fn poke(value: &Value<0>, friend: &Friend, mut others: Query<&mut Value<1>>) {
    if let Ok(mut other) = others.get_mut(friend.0) {
        other.0 = mix(other.0, value.0);
    }
}

fn plain_poke(plain: &mut Plain, _: &mut Memory) {
    for (entity, value) in plain.rows::<0>() {
        plain.update::<1>(plain.friend(entity), |old| mix(old, value));
    }
}

#[system]
fn write_notes<const R: usize>(entity: Entity, value: &Value<R>, mut notes: EventWriter<Note>) {
    if value.0.is_multiple_of(5) {
        notes.write(Note(entity, value.0));
    }
}

fn plain_write_notes<const R: usize>(plain: &mut Plain, _: &mut Memory) {
    let rows = plain.rows::<R>().into_iter().filter(|(_, value)| value.is_multiple_of(5));
    plain.notes.extend(rows.map(|(entity, value)| Note(entity, value)));
}

#[system]
fn count_notes(value: &mut Value<2>, notes: EventReader<Note>) {
    value.0 = mix(value.0, notes.len() as u32);
}

fn plain_count_notes(plain: &mut Plain, memory: &mut Memory) {
    let count = plain.unread_notes(memory).len() as u32;
    plain.rows::<2>().into_iter().for_each(|(entity, _)| plain.update::<2>(entity, |old| mix(old, count)));
}

#[exclusive]
fn read_notes(notes: EventReader<Note>, mut values: Query<&mut Value<1>>) {
    for &Note(entity, note) in notes.read() {
        if let Ok(mut value) = values.get_mut(entity) {
            value.0 = mix(value.0, note);
        }
    }
}

fn plain_read_notes(plain: &mut Plain, memory: &mut Memory) {
    for Note(entity, note) in plain.unread_notes(memory) {
        plain.update::<1>(entity, |old| mix(old, note));
    }
}

#[system]
fn tally<const R: usize>(value: &Value<R>, mut pot: Reduce<Pot>, mut drift: Reduce<Drift>) {
    pot.add(value.0);
    drift.0 += value.0 as f32;
}

#[system]
fn stir(value: &Value<2>, mut pot: ResMut<Pot>) {
    pot.add(value.0);
}

fn plain_tally<const R: usize>(plain: &mut Plain, _: &mut Memory) {
    plain.rows::<R>().into_iter().for_each(|(_, value)| plain.add_to_pot(value));
}

#[system]
fn spend(value: &mut Value<0>, pot: Res<Pot>) {
    value.0 = mix(value.0, pot.hash ^ u32::from(pot.is_changed()));
}

fn plain_spend(plain: &mut Plain, memory: &mut Memory) {
    let share = plain.world.resource::<Pot>().hash ^ u32::from(plain.pot_is_changed(memory));
    plain.rows::<0>().into_iter().for_each(|(entity, _)| plain.update::<0>(entity, |old| mix(old, share)));
}

#[system]
fn number(value: &mut Value<1>, mut calls: Local<u32>) {
    *calls += 1;
    value.0 = mix(value.0, *calls);
}

fn plain_number(plain: &mut Plain, memory: &mut Memory) {
    for (entity, _) in plain.rows::<1>() {
        memory.local += 1;
        plain.update::<1>(entity, |old| mix(old, memory.local));
    }
}

#[system]
fn churn<const R: usize>(entity: Entity, value: &Value<R>, mut commands: Commands) {
    match Order::pick(value.0) {
        Some(Order::Despawn) => commands.despawn(entity),
        Some(Order::SpawnFollower(value)) => {
            let follower = commands.spawn((Value::<0>(value), Value::<2>(value), Friend(entity)));
            commands.relate(follower, entity, Pulls(value));
        }
        Some(Order::Mark) => commands.insert(entity, Mark),
        Some(Order::Unmark) => commands.remove::<Mark>(entity),
        Some(Order::InsertSecond(value)) => commands.insert(entity, Value::<1>(value)),
        Some(Order::RemoveSecond) => commands.remove::<Value<1>>(entity),
        None => {}
    }
}

fn plain_churn<const R: usize>(plain: &mut Plain, _: &mut Memory) {
    let rows = plain.rows::<R>();
    plain.orders.extend(rows.into_iter().filter_map(|(entity, value)| Some((entity, Order::pick(value)?))));
}

#[exclusive]
fn mourn(removed: RemovedComponents<Value<1>>, mut journal: ResMut<Journal>) {
    journal.0 = removed.read().map(id).fold(journal.0, mix);
}

fn plain_mourn(plain: &mut Plain, memory: &mut Memory) {
    let removed = plain.unread_removals(memory);
    let mut journal = plain.world.resource_mut::<Journal>();
    journal.0 = removed.into_iter().map(id).fold(journal.0, mix);
}

#[exclusive]
fn census(world: &World, mut notes: EventWriter<Note>) {
    let hash = world.query::<&Value<1>>().iter().map(|value| value.0).fold(world.resource::<Pot>().hash, mix);
    notes.write(Note(Entity::PLACEHOLDER, hash));
}

fn plain_census(plain: &mut Plain, _: &mut Memory) {
    let hash = plain.rows::<1>().into_iter().map(|(_, value)| value).fold(plain.world.resource::<Pot>().hash, mix);
    plain.notes.push(Note(Entity::PLACEHOLDER, hash));
}

#[exclusive]
fn cull(world: &mut World) {
    if let Some(first) = world.query_filtered::<Entity, With<Value<0>>>().iter().next() {
        world.despawn(first).unwrap();
    }
}

fn plain_cull(plain: &mut Plain, _: &mut Memory) {
    if let Some(&(first, _)) = plain.rows::<0>().first() {
        plain.obey(first, Order::Despawn);
    }
}

#[for_each_pair(Pulls)]
fn pull(own: &mut Value<0>, #[target] other: &Value<1>, #[pair] pulls: &mut Pulls, mut notes: EventWriter<Note>) {
    notes.write(Note(Entity::PLACEHOLDER, other.0));
    pulls.0 = mix(pulls.0, other.0);
    own.0 = mix(own.0, pulls.0);
}

fn plain_pull(plain: &mut Plain, _: &mut Memory) {
    for (source, _) in plain.rows::<0>() {
        for target in plain.targets(source) {
            let Some(other) = plain.get::<1>(target) else { continue };
            plain.notes.push(Note(Entity::PLACEHOLDER, other));
            let pulls = plain.world.pair_mut::<Pulls>(source, target).unwrap();
            pulls.0 = mix(pulls.0, other);
            let payload = pulls.0;
            plain.update::<0>(source, |old| mix(old, payload));
        }
    }
}

#[for_each_pair(Pulls, target(Without<Mark>))]
fn push(own: &Value<2>, #[target] other: &mut Value<2>, #[pair] pulls: &Pulls) {
    other.0 = mix(other.0, own.0 ^ pulls.0);
}

fn plain_push(plain: &mut Plain, _: &mut Memory) {
    for (source, _) in plain.rows::<2>() {
        for target in plain.targets(source) {
            let push = plain.get::<2>(source).unwrap() ^ plain.world.pairs::<Pulls>().get(source, target).unwrap().0;
            if !plain.is_marked(target) {
                plain.update::<2>(target, |old| mix(old, push));
            }
        }
    }
}

#[exclusive]
fn fail_once(mut has_failed: Local<bool>) -> Result<(), &'static str> {
    if std::mem::replace(&mut *has_failed, true) { Ok(()) } else { Err("on purpose") }
}

fn plain_fail_once(plain: &mut Plain, memory: &mut Memory) {
    plain.failed = std::mem::replace(&mut memory.local, 1) == 0;
}

#[exclusive]
fn every_other(mut passes: Local<u32>) -> bool {
    *passes += 1;
    passes.is_multiple_of(2)
}

fn plain_every_other(_: &mut Plain, memory: &mut Memory) -> bool {
    memory.local += 1;
    memory.local.is_multiple_of(2)
}

#[exclusive]
fn pot_is_odd(pot: Res<Pot>) -> bool {
    pot.hash % 2 == 1 || pot.is_added()
}

fn plain_pot_is_odd(plain: &mut Plain, memory: &mut Memory) -> bool {
    let is_first = std::mem::replace(&mut memory.local, 1) == 0;
    plain.world.resource::<Pot>().hash % 2 == 1 || is_first
}

#[exclusive]
fn odd_notes(notes: EventReader<Note>) -> bool {
    notes.len() % 2 == 1
}

fn plain_odd_notes(plain: &mut Plain, memory: &mut Memory) -> bool {
    plain.unread_notes(memory).len() % 2 == 1
}

#[exclusive]
fn odd_changes(changed: Query<(), Changed<Value<0>>>) -> bool {
    changed.iter().count() % 2 == 1
}

fn plain_odd_changes(plain: &mut Plain, memory: &mut Memory) -> bool {
    plain.rows::<0>().into_iter().filter(|&(entity, _)| plain.is_changed::<0>(entity, memory)).count() % 2 == 1
}
