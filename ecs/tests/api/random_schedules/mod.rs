//! Random schedules give the result of running their systems one by one, on any threads, fused or not.
//!
//! Each system in [`catalogue`] has a twin written as a plain loop. [`reference`] runs the twins with
//! its own ordering, change tracking, event lists and command queue, and no schedule.

mod catalogue;
mod data;
mod reference;

use crate::support::{DT, eager, seeds};
use catalogue::{CONDITIONS, ConditionKind, SYSTEMS, SystemKind};
use data::{Drift, Friend, Journal, Mark, Note, Pot, Pulls, Value};
use ecs::prelude::*;
use fastrand::Rng;
use reference::Reference;

const TICKS: usize = 4;
const STEPS_PER_TICK: u32 = 2;

/// A set of `Update` systems. Constraints only ever put a lower rank first, so they form no cycle.
#[derive(SystemSet, Clone, Copy, PartialEq, PartialOrd, Debug)]
enum Rank {
    Low,
    Middle,
    High,
}

/// A tuple of systems that is added with one call.
#[derive(Debug)]
struct Addition {
    stage: Stage,
    systems: Vec<&'static SystemKind>,
    rank: Option<Rank>,
    /// The set to run after if it ranks lower, or before if it ranks higher.
    against: Option<Rank>,
    /// With whether it is an `active_if`.
    condition: Option<(&'static ConditionKind, bool)>,
}

impl Addition {
    fn random(rng: &mut Rng, kinds: &[&'static SystemKind]) -> Self {
        let stage = match rng.u8(..10) {
            0 => Stage::Startup,
            1 => Stage::FixedUpdate,
            2 => Stage::PostUpdate,
            _ => Stage::Update,
        };
        let systems = (0..rng.u8(1..=4)).map(|_| *rng.choice(kinds).unwrap()).collect();
        let ranks = [Rank::Low, Rank::Middle, Rank::High];
        let rank = rng.choice(ranks).filter(|_| stage == Stage::Update && rng.bool());
        let against = rng.choice(ranks).filter(|&other| rank.is_some_and(|rank| rank != other));
        let condition = (rng.u8(..3) == 0).then(|| (rng.choice(CONDITIONS).unwrap(), rng.bool()));
        Self { stage, systems, rank, against, condition }
    }

    fn must_precede(&self, other: &Self) -> bool {
        self.rank < other.rank && self.rank.is_some() && (self.against == other.rank || other.against == self.rank)
    }

    fn to_systems(&self) -> Systems {
        let mut systems = self.systems.iter().fold(Systems::default(), |all, kind| (all, (kind.real)()).into_systems());
        if let Some(rank) = self.rank {
            systems = match self.against {
                Some(other) if other < rank => systems.after(other),
                Some(other) => systems.before(other),
                None => systems,
            }
            .in_set(rank);
        }
        match self.condition {
            Some((condition, true)) => systems.active_if(condition.real),
            Some((condition, false)) => systems.run_if(condition.real),
            None => systems,
        }
    }
}

/// Most entities share an archetype, so that in a large world it spans chunks.
fn random_world(seed: u64, entities: usize) -> World {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
    world.insert_resource(Pot::default());
    world.insert_resource(Drift::default());
    world.insert_resource(Journal::default());
    let all: Vec<_> = (0..entities)
        .map(|_| world.spawn((Value::<0>(rng.u32(..)), Value::<1>(rng.u32(..)), Value::<2>(rng.u32(..)))))
        .collect();
    for &entity in &all {
        world.insert(entity, Friend(all[rng.usize(..entities)])).unwrap();
        match rng.u8(..16) {
            0 => drop(world.remove::<Value<0>>(entity)),
            1 => drop(world.remove::<Value<1>>(entity)),
            2 => drop(world.remove::<Value<2>>(entity)),
            3 | 4 => world.insert(entity, Mark).unwrap(),
            _ => {}
        }
    }
    for _ in 0..rng.choice([entities / 40, entities / 2]).unwrap() {
        let source = rng.usize(..entities);
        world.relate(all[source], all[(source + rng.usize(1..entities)) % entities], Pulls(rng.u32(..))).unwrap();
    }
    world
}

#[derive(PartialEq, Debug)]
struct Row {
    entity: Entity,
    values: [Option<u32>; 3],
    marked: bool,
    pairs: Vec<(Entity, u32)>,
}

fn rows(world: &World) -> Vec<Row> {
    let pairs = world.pairs::<Pulls>();
    let query = world.query::<(Entity, Option<&Value<0>>, Option<&Value<1>>, Option<&Value<2>>, Has<Mark>)>();
    let rows = query.iter().map(|(entity, first, second, third, marked)| Row {
        entity,
        values: [first.map(|value| value.0), second.map(|value| value.0), third.map(|value| value.0)],
        marked,
        pairs: pairs.targets(entity).map(|(target, pulls)| (target, pulls.0)).collect(),
    });
    rows.collect()
}

/// Runs of systems that took a path worth testing.
#[derive(Default, Debug)]
struct Coverage {
    fused: u64,
    threaded: u64,
    fused_and_threaded: u64,
    threaded_with_single_rows: u64,
    threaded_over_pairs: u64,
    side_by_side: u64,
}

impl Coverage {
    fn add(&mut self, schedule: &Schedule) {
        for system in schedule.explain().systems.iter().filter(|system| system.visited > 0) {
            let is_fused = u64::from(!system.fused_with.is_empty());
            self.fused += is_fused * system.runs;
            self.threaded += system.threaded_runs;
            self.fused_and_threaded += is_fused * system.threaded_runs;
            self.threaded_with_single_rows += u64::from(system.name.starts_with("react")) * system.threaded_runs;
            self.threaded_over_pairs += u64::from(system.name.starts_with("pull")) * system.threaded_runs;
            self.side_by_side += system.side_by_side_runs;
        }
    }
}

fn can_fuse(kind: &SystemKind) -> bool {
    let twice = eager(1).add(((kind.real)(), (kind.real)())).build().unwrap();
    twice.explain().systems[1].unfused_because.is_none()
}

fn check(seed: u64, coverage: &mut Coverage) {
    let mut rng = Rng::with_seed(seed);
    // Large worlds exercise the chunks, and small ones try more schedules in the same time.
    let is_large = seed.is_multiple_of(8);
    let entities = if is_large { rng.usize(1600..2600) } else { rng.usize(2..120) };
    // Fusion can show only across chunks, so large worlds get mostly systems that can be fused.
    let kinds: Vec<_> = SYSTEMS.iter().filter(|kind| !is_large || can_fuse(kind) || rng.u8(..4) == 0).collect();
    let additions: Vec<_> = (0..rng.u8(3..=8)).map(|_| Addition::random(&mut rng, &kinds)).collect();

    let mut reference = Reference::new(random_world(seed, entities), &additions);
    let mut contenders = [(1, false), (1, true), (2, false), (2, true), (8, false), (8, true)].map(|setup| {
        let builder = eager(setup.0).fusion(setup.1).fixed_step(DT / STEPS_PER_TICK);
        let builder = additions.iter().fold(builder, |builder, added| builder.add_to(added.stage, added.to_systems()));
        (setup, random_world(seed, entities), builder.build().unwrap())
    });

    for tick in 0..TICKS {
        let first_note = reference.plain.notes.len();
        let succeeded = reference.tick();
        let (expected_rows, mut drift) = (rows(&reference.plain.world), None);
        for (setup, world, schedule) in &mut contenders {
            let place = || format!("seed {seed}, tick {tick}, (threads, fusion) = {setup:?}, {additions:?}");
            assert_eq!(schedule.tick(world, DT).is_ok(), succeeded, "{}", place());

            assert_eq!(world.len(), expected_rows.len(), "{}", place());
            for (row, expected) in rows(world).iter().zip(&expected_rows) {
                assert_eq!(row, expected, "{}", place());
            }
            let notes = world.events::<Note>().as_slice();
            assert!(
                reference.plain.notes.ends_with(notes) && notes.ends_with(&reference.plain.notes[first_note..]),
                "{}",
                place()
            );
            assert_eq!(world.resource::<Pot>(), reference.plain.world.resource::<Pot>(), "{}", place());
            assert_eq!(world.resource::<Journal>(), reference.plain.world.resource::<Journal>(), "{}", place());
            // A sum of floats depends on where the chunks end, which the reference does not know.
            let bits = world.resource::<Drift>().0.to_bits();
            assert_eq!(bits, *drift.get_or_insert(bits), "{}", place());
        }
    }
    contenders.iter().for_each(|(_, _, schedule)| coverage.add(schedule));
}

#[test]
fn every_setup_agrees_with_one_by_one() {
    let mut coverage = Coverage::default();
    seeds(96).for_each(|seed| check(seed, &mut coverage));
    println!("{coverage:?}");
    let Coverage { fused, threaded, fused_and_threaded, threaded_with_single_rows, threaded_over_pairs, side_by_side } =
        coverage;
    let on_threads = [threaded, fused_and_threaded, threaded_with_single_rows, threaded_over_pairs, side_by_side];
    assert!(fused > 0 && on_threads.iter().all(|&runs| (runs > 0) == cfg!(feature = "threads")), "{coverage:?}");
}
