//! The game on hecs. It has no resources, so a loop gets them as locals, which is its fastest way.

use std::hint::black_box;
use std::time::Duration;

use bench_kit::Setup;
use hecs::{CommandBuffer, World};

use crate::game::DELTA;
use crate::parts::{Alert, Camera, Curve, Energy, Player, Rng, Score, Transform};
use crate::{Dice, Game, Row};

/// What a body may use, under the names and with the methods that it has on `ecs`.
#[allow(missing_docs)]
pub struct Services<'a> {
    pub time: Clock,
    pub player: Found,
    pub camera: Camera,
    pub curve: &'a Curve,
    pub commands: &'a mut CommandBuffer,
    pub alerts: &'a mut Alerts,
    pub energy: &'a mut Energy,
    pub rng: &'a mut Rng,
}

/// Stands for `Time`.
#[derive(Clone, Copy)]
pub struct Clock {
    delta: Duration,
    delta_secs: f32,
    elapsed_secs: f32,
}

#[allow(missing_docs)]
impl Clock {
    #[inline]
    pub fn delta(&self) -> Duration {
        self.delta
    }

    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta_secs
    }

    #[inline]
    pub fn elapsed_secs(&self) -> f32 {
        self.elapsed_secs
    }
}

/// Stands for a query of the player. It is looked up once a tick.
pub struct Found(Transform);

impl Found {
    /// The player's place.
    #[inline]
    pub fn single(&self) -> Result<&Transform, ecs::QueryError> {
        Ok(&self.0)
    }
}

/// Stands for an `EventWriter`.
#[derive(Default)]
pub struct Alerts(Vec<Alert>);

impl Alerts {
    /// Sends it.
    #[inline]
    pub fn write(&mut self, alert: Alert) {
        self.0.push(alert);
    }
}

struct OnHecs<F> {
    world: World,
    rule: F,
    observe: fn(&World, &mut Vec<f64>),
    player: hecs::Entity,
    elapsed: Duration,
    camera: Camera,
    curve: Curve,
    commands: CommandBuffer,
    alerts: Alerts,
    rng: Rng,
    score: Score,
}

/// A world of the player and of a `row` per entity, in which `rule` runs.
pub fn game<R: Row>(
    setup: Setup,
    row: fn(&mut Dice) -> R,
    rule: impl Fn(&mut World, Services) + 'static,
) -> Box<dyn Game> {
    let mut world = World::new();
    let player = world.spawn((Player, Player::TRANSFORM));
    world.spawn_batch(Dice::rows(setup.entities, row));
    Box::new(OnHecs {
        world,
        rule,
        observe: R::observe_hecs,
        player,
        elapsed: Duration::ZERO,
        camera: Camera::default(),
        curve: Curve::default(),
        commands: CommandBuffer::new(),
        alerts: Alerts::default(),
        rng: Rng::default(),
        score: Score::default(),
    })
}

impl<F: Fn(&mut World, Services)> Game for OnHecs<F> {
    fn tick(&mut self) {
        // A game does not know the length of its frames when it is compiled.
        let delta = black_box(DELTA);
        self.elapsed += delta;
        let (mut energy, mut rng) = (Energy::default(), self.rng);
        let services = Services {
            time: Clock { delta, delta_secs: delta.as_secs_f32(), elapsed_secs: self.elapsed.as_secs_f32() },
            player: Found(*self.world.query_one_mut::<&Transform>(self.player).unwrap()),
            camera: self.camera,
            curve: &self.curve,
            commands: &mut self.commands,
            alerts: &mut self.alerts,
            energy: &mut energy,
            rng: &mut rng,
        };
        (self.rule)(&mut self.world, services);
        self.rng = rng;
        self.score.end_tick(&self.alerts.0, energy);
        self.alerts.0.clear();
        self.commands.run_on(&mut self.world);
    }

    fn values(&self) -> Vec<f64> {
        let mut values = self.score.values();
        (self.observe)(&self.world, &mut values);
        values
    }
}
