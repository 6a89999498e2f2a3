//! Random operations on a world and on a [`Naive`] model of it, which must agree throughout.
//!
//! A seed is one world and [`OPERATIONS`] operations on it.

mod hooks;
mod kinds;
mod naive;
#[cfg(feature = "serde")]
mod saves;
mod systems;

use crate::support::{DT, seeds};
use crate::tokens::{self, DROP_PANIC, Token};
use ecs::prelude::*;
use ecs::{RelateErrorKind, TickError};
use fastrand::Rng;
use kinds::{BUNDLES, COMPONENTS, Edit, PLAIN, RELATIONS, Reply};
use naive::{Naive, Pair, sorted};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use systems::{INJECTED_PANIC, Orders, Report, bumped, inject_panic};

const OPERATIONS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Focus {
    /// Mostly pairs, half of them with one hub, and no panics.
    Relations,
    Everything,
}

struct Trial {
    rng: Rng,
    focus: Focus,
    threads: usize,
    /// How many of [`BUNDLES`] it uses. With one, all targets share an archetype, which pair loops treat apart.
    bundles: usize,
    world: World,
    schedule: Schedule,
    /// Removals are logged only from a schedule's first tick on.
    has_ticked: bool,
    naive: Naive,
    /// Rows that a panic may have marked as changed, though they were not written.
    perhaps_changed: BTreeSet<Entity>,
    /// Of the running operation, for the message if it fails.
    doing: String,
}

/// `None` if the action ended in one of the test's own panics.
fn survive<T>(action: impl FnOnce() -> T) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(action));
    tokens::arm(0, 0);
    hooks::arm(None);
    match result {
        Ok(value) => Some(value),
        Err(payload) if matches!(payload.downcast_ref(), Some(&(DROP_PANIC | INJECTED_PANIC))) => None,
        Err(payload) => resume_unwind(payload),
    }
}

impl Trial {
    fn new(seed: u64, focus: Focus) -> Self {
        let (rng, threads) = (Rng::with_seed(seed), if seed.is_multiple_of(4) { 3 } else { 1 });
        let bundles = if seed % 4 == 1 { 1 } else { BUNDLES.len() };
        let (world, has_ticked, naive, perhaps_changed, doing) = Default::default();
        Self {
            rng,
            focus,
            threads,
            bundles,
            world,
            schedule: systems::schedule(threads),
            has_ticked,
            naive,
            perhaps_changed,
            doing,
        }
    }

    fn wants_fault(&mut self) -> bool {
        self.focus == Focus::Everything && self.rng.u8(..6) == 0
    }

    fn perhaps_arm_a_drop(&mut self) {
        if self.wants_fault() {
            tokens::arm(self.rng.usize(..4), 1);
        }
    }

    fn entity(&mut self) -> Entity {
        let dead = if self.rng.u8(..10) == 0 { self.rng.choice(&self.naive.dead) } else { None };
        dead.or_else(|| self.rng.choice(self.naive.entities.keys())).copied().unwrap_or(Entity::PLACEHOLDER)
    }

    /// A relation and two ends.
    fn pair(&mut self) -> (usize, Entity, Entity) {
        let (source, target) = (self.entity(), self.entity());
        match self.naive.entities.keys().next() {
            // The hub's lists grow long enough to be indexed, in the relations where it can survive that.
            Some(&hub) if self.focus == Focus::Relations && self.rng.bool() => {
                let relation = self.rng.choice([0, 3]).unwrap();
                if self.rng.bool() { (relation, hub, target) } else { (relation, source, hub) }
            }
            _ => (self.rng.usize(..RELATIONS.len()), source, target),
        }
    }

    fn edit(&mut self) -> Edit {
        let (bundle, value) = (self.rng.usize(..self.bundles), self.rng.u8(..));
        let is_crowded = self.naive.entities.len() > self.rng.usize(30..120);
        match self.rng.u8(..if self.focus == Focus::Relations { 40 } else { 16 }) {
            0..4 if !is_crowded => Edit::Spawn { bundle, value },
            0..5 => Edit::Despawn(self.entity()),
            5..8 => Edit::Insert { entity: self.entity(), bundle, value },
            8..11 => Edit::Remove { entity: self.entity(), component: self.rng.usize(..COMPONENTS.len()) },
            11 | 16..21 => {
                let present = self.rng.choice(&self.naive.pairs).map(|pair| (pair.relation, pair.source, pair.target));
                let (relation, source, target) = present.filter(|_| value > 32).unwrap_or_else(|| self.pair());
                Edit::Unrelate { relation, source, target }
            }
            _ => {
                let (relation, source, target) = self.pair();
                Edit::Relate { relation, source, target, value }
            }
        }
    }

    fn operate(&mut self) {
        match (self.rng.u16(..1000), self.focus) {
            (0..50, _) => self.random_tick(),
            (50..60, _) => self.spawn_batch(),
            (60..120, Focus::Everything) => self.overwrite(),
            (120..150, Focus::Everything) => self.send_event(),
            (155..160, Focus::Everything) if !self.world.contains_resource::<hooks::Mirror>() => {
                hooks::install(&mut self.world)
            }
            (160..190, Focus::Everything) => self.insert_batch(),
            (190..220, Focus::Everything) => self.remove_batch(),
            (220..228, Focus::Everything) => self.naive.check_index(self.world.index()),
            (150..152, Focus::Everything) => self.clear(),
            #[cfg(feature = "serde")]
            (152..155, _) => self.save_and_load(),
            _ => self.edit_directly(),
        }
    }

    /// A destructor or a hook that panics does not keep an edit from finishing. After a constructor's, nothing has changed.
    fn edit_directly(&mut self) {
        let edit = self.edit();
        self.doing = format!("{edit:?}");
        let in_constructor = self.wants_fault();
        if in_constructor {
            hooks::BUILDS_BURN.set(true);
            hooks::arm(Some(self.rng.usize(..3)));
        } else {
            self.perhaps_arm_a_drop();
            self.perhaps_arm_a_hook();
        }
        let reply = survive(|| edit.make(&mut self.world));
        hooks::BUILDS_BURN.set(false);
        if reply.is_some() || !in_constructor {
            self.follow(edit, reply);
        }
    }

    fn perhaps_arm_a_hook(&mut self) {
        if self.wants_fault() {
            hooks::arm(Some(self.rng.usize(..4)));
        }
    }

    /// Makes the edit in the model. There is no reply if the world's edit panicked.
    fn follow(&mut self, edit: Edit, reply: Option<Reply>) {
        let new_id = match (edit, &reply) {
            (_, Some(Reply::Spawned(entity))) => Some(*entity),
            (Edit::Spawn { .. }, _) => {
                self.world.query::<Entity>().iter().find(|it| !self.naive.entities.contains_key(it))
            }
            _ => None,
        };
        let expected = self.naive.make(edit, || new_id.expect("a spawn made no entity"));
        reply.inspect(|reply| assert_eq!(reply, &expected));
    }

    fn spawn_batch(&mut self) {
        let (bundle, count, panics) = (self.rng.usize(..self.bundles), self.rng.u8(..40), self.wants_fault());
        self.doing = format!("a batch of {count} of bundle {bundle}");
        let mut values = (0..count + u8::from(panics)).map(|value| if value < count { value } else { inject_panic() });
        let returned = survive(|| (BUNDLES[bundle].spawn_batch)(&mut self.world, &mut values));
        let all = self.world.query::<Entity>().iter();
        let new: Vec<_> = all.filter(|entity| !self.naive.entities.contains_key(entity)).collect();
        assert_eq!((new.len(), returned), (count.into(), (!panics).then(|| new.clone())));
        new.into_iter()
            .zip(0..)
            .for_each(|(entity, value)| _ = self.naive.make(Edit::Spawn { bundle, value }, || entity));
    }

    /// Some may be dead, or there twice.
    fn entities(&mut self) -> Vec<Entity> {
        (0..self.rng.u8(..10)).map(|_| self.entity()).collect()
    }

    fn insert_batch(&mut self) {
        let (bundle, entities) = (self.rng.usize(..self.bundles), self.entities());
        self.doing = format!("inserting bundle {bundle} into {entities:?}");
        let dead = entities.iter().copied().find(|entity| !self.naive.entities.contains_key(entity));
        assert_eq!((BUNDLES[bundle].insert_batch)(&mut self.world, entities.clone()), dead);
        for (entity, value) in entities.into_iter().zip(0..) {
            self.follow(Edit::Insert { entity, bundle, value }, None);
        }
    }

    fn remove_batch(&mut self) {
        let (component, entities) = (self.rng.usize(..COMPONENTS.len()), self.entities());
        self.doing = format!("removing component {component} from {entities:?}");
        let replies = entities.iter().map(|&entity| self.naive.make(Edit::Remove { entity, component }, || entity));
        let expected = replies.filter(|reply| *reply != Reply::Taken(None)).count();
        assert_eq!((COMPONENTS[component].remove_batch)(&mut self.world, entities), expected);
    }

    fn overwrite(&mut self) {
        let (entity, component, value) = (self.entity(), self.rng.usize(..COMPONENTS.len()), self.rng.u8(..));
        self.doing = format!("overwriting component {component} of {entity}");
        self.perhaps_arm_a_drop();
        let found = survive(|| (COMPONENTS[component].overwrite)(&mut self.world, entity, value)).unwrap_or(true);
        assert_eq!(found, self.naive.get(entity, component).is_some());
        if found {
            self.naive.set(entity, component, value);
        }
    }

    fn send_event(&mut self) {
        let value = self.rng.u8(..);
        self.world.send_event(Token::new(value));
        self.naive.news.events.push(value);
    }

    fn clear(&mut self) {
        self.doing = "clearing".into();
        self.perhaps_arm_a_drop();
        self.perhaps_arm_a_hook();
        survive(|| self.world.clear());
        while let Some(&entity) = self.naive.entities.keys().next() {
            self.naive.despawn(entity);
        }
    }

    fn random_tick(&mut self) {
        let edits = (0..self.rng.u8(..8)).map(|_| self.edit()).collect();
        let mut orders = Orders { reads_news: self.rng.u8(..4) > 0, edits, ..Orders::default() };
        match self.rng.u8(..3) {
            0 => self.perhaps_arm_a_drop(),
            1 => orders.panics_after_queueing = self.wants_fault(),
            _ => orders.panics_at = self.wants_fault().then(|| self.entity()),
        }
        self.tick(orders);
    }

    fn tick(&mut self, orders: Orders) {
        self.doing = format!("{orders:?}");
        if !std::mem::replace(&mut self.has_ticked, true) {
            self.naive.news.removed.clear();
            self.naive.news.removed_pairs.clear();
        }
        self.world.insert_resource(orders.clone());
        self.world.insert_resource(Report::default());
        let result = survive(|| self.schedule.tick(&mut self.world, DT));
        let mut report = self.world.remove_resource::<Report>().unwrap();
        if orders.reads_news {
            self.check_news(&mut report);
        }

        assert!(result.is_none() || (report.edits_begun == orders.edits.len() && report.reached_last_stage));
        assert!(!orders.panics_after_queueing || report.edits_begun == 0);
        let (mut spawned, mut any_refused) = (report.spawned.into_iter(), false);
        for &edit in &orders.edits[..report.edits_begun] {
            let reply = self.naive.make(edit, || spawned.next().unwrap());
            any_refused |= matches!(reply, Reply::Refused(Some(RelateErrorKind::SelfPair | RelateErrorKind::Cycle)));
        }
        match result {
            Some(Err(TickError::Command { .. })) => assert!(any_refused),
            Some(result) => assert!(result.is_ok() && !any_refused, "{result:?}"),
            None => {}
        }

        if report.reached_last_stage {
            self.follow_bumps(false);
            assert_eq!(report.visits, self.follow_walks());
        } else if orders.panics_at.is_some() {
            self.follow_bumps(true);
        }
        self.naive.check(&self.world);
    }

    fn check_news(&mut self, report: &mut Report) {
        let (seen, mut expected) = (&mut report.news, std::mem::take(&mut self.naive.news));
        expected.changed.extend(std::mem::take(&mut self.perhaps_changed).intersection(&seen.changed));
        // The model does not know in which order a cascade kills.
        for news in [&mut *seen, &mut expected] {
            news.removed.sort_unstable();
            news.removed_pairs.sort_unstable();
        }
        assert_eq!(seen, &expected);
    }

    /// After a panic it is unspecified which rows had their turn.
    fn follow_bumps(&mut self, panicked: bool) {
        for (entity, actual) in (COMPONENTS[PLAIN].all)(&self.world) {
            let old = self.naive.get(entity, PLAIN).unwrap();
            if panicked && actual == old {
                self.perhaps_changed.insert(entity);
            } else if let Some(new) = bumped(old) {
                self.naive.set(entity, PLAIN, new);
            }
        }
    }

    fn follow_walks(&mut self) -> Vec<Pair> {
        let rows = (COMPONENTS[PLAIN].all)(&self.world);
        let row_of = |entity: Entity| rows.iter().position(|&(other, _)| other == entity);
        let visits = self.naive.pairs.iter_mut().enumerate().filter_map(|(age, pair)| {
            let (source_row, target_row) = (row_of(pair.source)?, row_of(pair.target)?);
            pair.value = pair.value.wrapping_add(rows[target_row].1);
            Some(((pair.relation, source_row, age), *pair))
        });
        sorted(visits).into_iter().map(|(_, pair)| pair).collect()
    }

    fn run(&mut self) {
        (0..OPERATIONS).for_each(|_| self.operate());
        // Once the news is read and a tick has passed, the world holds no other tokens than the model's.
        (0..2).for_each(|_| self.tick(Orders { reads_news: true, ..Orders::default() }));
        assert_eq!(tokens::live(), self.naive.tokens());
        self.world = World::new();
        assert_eq!(tokens::live(), 0);
    }
}

fn check(seed: u64, focus: Focus) {
    let mut trial = Trial::new(seed, focus);
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| trial.run())) {
        eprintln!("seed {seed} failed on {} threads, at or before {}", trial.threads, trial.doing);
        resume_unwind(payload);
    }
}

#[test]
fn relations_agree_with_a_plain_list_of_pairs() {
    seeds(12).for_each(|seed| check(seed, Focus::Relations));
}

#[test]
fn the_whole_api_agrees_with_the_model_under_panics() {
    seeds(20).for_each(|seed| check(seed, Focus::Everything));
}
