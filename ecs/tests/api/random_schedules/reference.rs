//! A tick acted out one system at a time. The world serves only to store values and give out ids.

use super::catalogue::{ConditionKind, SystemKind};
use super::data::{Friend, Mark, Note, Order, Pot, Pulls, Value};
use super::{Addition, STEPS_PER_TICK};
use ecs::prelude::*;
use std::collections::HashMap;

/// What one system or condition keeps between runs.
#[derive(Default)]
pub struct Memory {
    /// What was stamped up to this time has been seen.
    seen_until: u64,
    notes_read: usize,
    removals_read: usize,
    pub local: u32,
}

struct Entry<'a> {
    kind: &'static SystemKind,
    addition: &'a Addition,
    /// The position of the addition, which tells whose condition it shares.
    guard: usize,
    memory: Memory,
    is_done: bool,
}

#[derive(Clone, Copy)]
struct Stamps {
    added: u64,
    changed: u64,
}

/// The state that the twins of the systems work on.
pub struct Plain {
    pub world: World,
    /// Every event ever written.
    pub notes: Vec<Note>,
    /// Every entity that ever lost its `Value<1>`.
    removals: Vec<Entity>,
    /// Grows with every run, and with every round of commands.
    now: u64,
    stamps: HashMap<(Entity, usize), Stamps>,
    pot_changed: u64,
    pub orders: Vec<(Entity, Order)>,
    pub failed: bool,
}

impl Plain {
    /// The entities that have a `Value<N>`, with it, in the order of visits.
    pub fn rows<const N: usize>(&self) -> Vec<(Entity, u32)> {
        self.world.query::<(Entity, &Value<N>)>().iter().map(|(entity, value)| (entity, value.0)).collect()
    }

    pub fn get<const N: usize>(&self, entity: Entity) -> Option<u32> {
        self.world.get::<Value<N>>(entity).map(|value| value.0)
    }

    pub fn is_marked(&self, entity: Entity) -> bool {
        self.world.get::<Mark>(entity).is_some()
    }

    pub fn friend(&self, entity: Entity) -> Entity {
        self.world.get::<Friend>(entity).expect("every entity has a friend").0
    }

    pub fn targets(&self, source: Entity) -> Vec<Entity> {
        self.world.pairs::<Pulls>().targets(source).map(|(target, _)| target).collect()
    }

    /// Writes the entity's `Value<N>`, if it has one.
    pub fn update<const N: usize>(&mut self, entity: Entity, update: impl FnOnce(u32) -> u32) {
        if let Some(old) = self.get::<N>(entity) {
            self.insert::<N>(entity, update(old));
        }
    }

    fn insert<const N: usize>(&mut self, entity: Entity, value: u32) {
        let added = if self.get::<N>(entity).is_some() { self.stamps::<N>(entity).added } else { self.now };
        self.world.insert(entity, Value::<N>(value)).unwrap();
        self.stamps.insert((entity, N), Stamps { added, changed: self.now });
    }

    fn stamps<const N: usize>(&self, entity: Entity) -> Stamps {
        self.stamps.get(&(entity, N)).copied().unwrap_or(Stamps { added: 1, changed: 1 })
    }

    pub fn is_added<const N: usize>(&self, entity: Entity, memory: &Memory) -> bool {
        self.get::<N>(entity).is_some() && self.stamps::<N>(entity).added > memory.seen_until
    }

    pub fn is_changed<const N: usize>(&self, entity: Entity, memory: &Memory) -> bool {
        self.get::<N>(entity).is_some() && self.stamps::<N>(entity).changed > memory.seen_until
    }

    pub fn add_to_pot(&mut self, value: u32) {
        self.world.resource_mut::<Pot>().add(value);
        self.pot_changed = self.now;
    }

    pub fn pot_is_changed(&self, memory: &Memory) -> bool {
        self.pot_changed > memory.seen_until
    }

    pub fn unread_notes(&self, memory: &Memory) -> Vec<Note> {
        self.notes[memory.notes_read..].to_vec()
    }

    pub fn unread_removals(&self, memory: &Memory) -> Vec<Entity> {
        self.removals[memory.removals_read..].to_vec()
    }

    /// Gives a system or a condition its turn, after which it has seen all that was there before.
    fn turn<T>(&mut self, memory: &mut Memory, body: impl FnOnce(&mut Self, &mut Memory) -> T) -> T {
        self.now += 1;
        let (notes, removals) = (self.notes.len(), self.removals.len());
        let result = body(self, memory);
        (memory.seen_until, memory.notes_read, memory.removals_read) = (self.now, notes, removals);
        result
    }

    pub fn obey(&mut self, entity: Entity, order: Order) {
        if matches!(order, Order::Despawn | Order::RemoveSecond) && self.get::<1>(entity).is_some() {
            self.removals.push(entity);
        }
        match order {
            Order::SpawnFollower(value) => {
                let follower = self.world.spawn((Value::<0>(value), Value::<2>(value), Friend(entity)));
                self.stamps.extend([0, 2].map(|n| ((follower, n), Stamps { added: self.now, changed: self.now })));
                _ = self.world.relate(follower, entity, Pulls(value));
            }
            _ if !self.world.contains(entity) => {}
            Order::Despawn => self.world.despawn(entity).unwrap(),
            Order::Mark => self.world.insert(entity, Mark).unwrap(),
            Order::Unmark => _ = self.world.remove::<Mark>(entity),
            Order::InsertSecond(value) => self.insert::<1>(entity, value),
            Order::RemoveSecond => _ = self.world.remove::<Value<1>>(entity),
        }
    }

    fn apply_orders(&mut self) {
        self.now += 1;
        std::mem::take(&mut self.orders).into_iter().for_each(|(entity, order)| self.obey(entity, order));
    }
}

pub struct Reference<'a> {
    pub plain: Plain,
    /// In the order they run within a stage.
    entries: Vec<Entry<'a>>,
    guards: Vec<Memory>,
    steps_due: u32,
}

impl<'a> Reference<'a> {
    pub fn new(world: World, additions: &'a [Addition]) -> Self {
        let mut waiting = Vec::new();
        for (guard, addition) in additions.iter().enumerate() {
            let entry = |&kind| Entry { kind, addition, guard, memory: Memory::default(), is_done: false };
            waiting.extend(addition.systems.iter().map(entry));
        }
        let mut entries = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |entry: &Entry| !waiting.iter().any(|other| other.addition.must_precede(entry.addition));
            entries.push(waiting.remove(waiting.iter().position(is_ready).unwrap()));
        }
        let (notes, removals, stamps, orders) = Default::default();
        let plain = Plain { world, notes, removals, now: 1, stamps, pot_changed: 1, orders, failed: false };
        Self { plain, entries, guards: additions.iter().map(|_| Memory::default()).collect(), steps_due: 0 }
    }

    /// Returns whether no system failed.
    pub fn tick(&mut self) -> bool {
        if !self.pass(Stage::Startup) {
            return false;
        }
        // Steps that a failure left over are made up for, within the cap.
        self.steps_due = (self.steps_due + STEPS_PER_TICK).min(8);
        while self.steps_due > 0 {
            self.steps_due -= 1;
            if !self.pass(Stage::FixedUpdate) {
                return false;
            }
        }
        self.pass(Stage::Update) && self.pass(Stage::PostUpdate)
    }

    fn pass(&mut self, stage: Stage) -> bool {
        let Self { plain, entries, guards, .. } = self;
        let mut verdicts = vec![None; guards.len()];
        for entry in entries.iter_mut().filter(|entry| entry.addition.stage == stage) {
            if entry.kind.takes_world {
                plain.apply_orders();
            }
            if entry.is_done {
                continue;
            }
            let mut holds = |condition: &ConditionKind| {
                *verdicts[entry.guard].get_or_insert_with(|| plain.turn(&mut guards[entry.guard], condition.plain))
            };
            match entry.addition.condition {
                Some((condition, discards)) if !holds(condition) => {
                    if discards {
                        plain.turn(&mut entry.memory, |_, _| ());
                    }
                }
                _ => plain.turn(&mut entry.memory, entry.kind.plain),
            }
            if plain.failed {
                break;
            }
            entry.is_done = stage == Stage::Startup;
        }
        plain.apply_orders();
        !std::mem::take(&mut plain.failed)
    }
}
