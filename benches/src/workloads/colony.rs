//! A whole tick of the `colony` example, and other ways for its turrets to find an enemy.

use bench_kit::jobs::colony::{Outcome, pose};
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Baseline, Contestant, Entry, Role, Setup, Target, Workload, contestant};
use colony::Colony;
use colony::combat::RANGE;
use colony::modes::App;
use colony::parts::{Faction, Health, Item, Projectile, Transform, Turret, Unit};
use colony::session::{STEPS, Session, UNITS};
use ecs::prelude::*;

use crate::support::builder;

/// The steps in which a schedule chooses its loops. The first is part of the set-up.
const OPENING: u64 = 15;
/// By then the armies have met.
const SEARCH_STEPS: u64 = 100;

pub(super) fn workloads() -> Vec<Workload> {
    // Ticks get cheaper as units die, so a sample is a whole game.
    let game = |name, steps: u64| {
        let workload = Workload::new(name, UNITS as usize).ours(|setup| play(setup, Colony));
        workload.warm_up(OPENING - 1).sample_steps(steps - OPENING).lifespan(steps - OPENING).unscaled()
    };
    // Markers put the units in other tables, so pushes add up in another order, and the game drifts apart.
    let by_markers = Entry::new(Role::Reference, "markers", |setup| play(setup, Variant::<true>)).partial();
    vec![
        game("colony", STEPS).against(bench_peers::colony()).target(Target::times_best_peer(2.5)),
        game("colony/2-threads", STEPS)
            .threads(2)
            .against(bench_peers::colony())
            .target(Target::Faster(1.4, Baseline::Workload("colony"))),
        game("colony/by-faction", SEARCH_STEPS)
            .against([by_markers])
            .with(Role::Reference, "nearest_where", |setup| play(setup, Variant::<false>))
            .target(Target::Faster(1.0, Baseline::Contestant("markers"))),
    ]
}

fn play<P: Plugin>(setup: Setup, game: fn(u32) -> P) -> Box<dyn Contestant> {
    let session = Session::start(builder(setup).plugin(game(setup.entities as u32)).build().unwrap()).unwrap();
    contestant(session, |session| session.step().unwrap(), |session| outcome(session).digest())
}

fn outcome(session: &Session) -> Outcome {
    fn poses<T: Component>(world: &World) -> u64 {
        checksum(world.query_filtered::<&Transform, With<T>>().iter().map(|at| pose(at.pos, at.rot)))
    }
    let (world, stats) = (&session.world, session.stats());
    let units = world.query::<(&Transform, &Health)>().iter().map(|(at, health)| (pose(at.pos, at.rot), health.hp));
    Outcome {
        units: checksum(units),
        turrets: poses::<Turret>(world),
        projectiles: poses::<Projectile>(world),
        ore: poses::<Item>(world),
        counts: [stats.kills, stats.delivered, stats.ingots],
    }
}

/// The game with so many units, whose turrets search by markers, or else with `nearest_where`.
struct Variant<const BY_MARKERS: bool>(u32);

impl<const BY_MARKERS: bool> Plugin for Variant<BY_MARKERS> {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        if BY_MARKERS {
            let targeting = (acquire_marked::<Red, Blue>, acquire_marked::<Blue, Red>);
            Colony::schedule_with(builder, targeting).on_enter(App::InGame, mark_factions)
        } else {
            Colony::schedule_with(builder, acquire_by_lookup)
        }
    }

    fn prepare(&self, world: &mut World) {
        Colony(self.0).prepare(world);
    }
}

#[derive(Component)]
struct Red;

#[derive(Component)]
struct Blue;

type UnitOf<Side> = (With<Unit>, With<Side>);

#[exclusive]
fn mark_factions(world: &mut World) {
    let fighters = world.query_filtered::<(Entity, &Faction), Or<(With<Unit>, With<Turret>)>>();
    for (entity, faction) in fighters.iter().map(|(entity, faction)| (entity, *faction)).collect::<Vec<_>>() {
        if faction == Faction::Red { world.insert(entity, Red) } else { world.insert(entity, Blue) }.unwrap();
    }
}

#[system(With<Ours>, scalar)]
fn acquire_marked<Ours: Component, Theirs: Component>(
    transform: &Transform,
    turret: &mut Turret,
    enemies: Nearby<Transform, UnitOf<Theirs>>,
    units: Query<&Transform, With<Unit>>,
) {
    let is_in_range = |unit| units.get(unit).is_ok_and(|at| at.pos.distance(transform.pos) <= RANGE);
    if !turret.target.is_some_and(is_in_range) {
        turret.target = enemies.nearest(transform.coords(), RANGE).map(|(enemy, _)| enemy);
    }
}

#[system(scalar)]
fn acquire_by_lookup(
    transform: &Transform,
    faction: &Faction,
    turret: &mut Turret,
    near: Nearby<Transform, With<Unit>>,
    units: Query<(&Transform, &Faction), With<Unit>>,
) {
    let is_in_range = |unit| units.get(unit).is_ok_and(|(at, _)| at.pos.distance(transform.pos) <= RANGE);
    if !turret.target.is_some_and(is_in_range) {
        let is_enemy = |unit, _| units.get(unit).is_ok_and(|(_, theirs)| theirs != faction);
        turret.target = near.nearest_where(transform.coords(), RANGE, is_enemy).map(|(enemy, _)| enemy);
    }
}
