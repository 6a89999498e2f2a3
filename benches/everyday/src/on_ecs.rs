//! The game on `ecs`.

use bench_kit::Setup;
use ecs::prelude::*;

use crate::game::DELTA;
use crate::parts::{Alert, Camera, Curve, Energy, Player, Rng, Score};
use crate::{Game, Part, Row};

struct OnEcs {
    world: World,
    schedule: Schedule,
    observe: fn(&World, &mut Vec<f64>),
}

#[exclusive]
fn keep_score(alerts: EventReader<Alert>, mut energy: ResMut<Energy>, mut score: ResMut<Score>) {
    score.end_tick(alerts.read(), std::mem::take(&mut *energy));
}

/// A world of the player, with its `transform`, and of `rows`, in which `rule` runs.
pub fn game<R: Row, M>(
    setup: Setup,
    transform: impl Part,
    rows: impl Iterator<Item = R>,
    rule: impl IntoSystems<M>,
) -> Box<dyn Game> {
    let mut world = World::new();
    world.spawn((Player, transform));
    let _ = world.spawn_batch(rows);
    world.init_resource::<Camera>();
    world.init_resource::<crate::on_transform::Camera>();
    world.init_resource::<Curve>();
    world.init_resource::<Energy>();
    world.init_resource::<Rng>();
    world.init_resource::<Score>();
    let simd = match setup.simd {
        bench_kit::Simd::Baseline => Simd::Baseline,
        bench_kit::Simd::Avx2 => Simd::Avx2,
        bench_kit::Simd::Avx512 => Simd::Avx512,
    };
    let builder = Schedule::builder().threads(setup.threads).max_simd(simd);
    let schedule = builder.add(rule).add(keep_score).build().unwrap();
    Box::new(OnEcs { world, schedule, observe: R::observe_ecs })
}

impl Game for OnEcs {
    fn tick(&mut self) {
        self.schedule.tick(&mut self.world, DELTA).unwrap();
    }

    fn values(&self) -> Vec<f64> {
        let mut values = self.world.resource::<Score>().values();
        (self.observe)(&self.world, &mut values);
        values
    }
}
