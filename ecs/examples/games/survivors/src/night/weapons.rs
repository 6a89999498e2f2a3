//! The wand, the blades and the nova. They fire by themselves, and each level makes one of them stronger.

use super::heading;
use super::parts::*;
use ecs::prelude::*;
use ecs::{Near, Nearby, Point, Single};
use glam::Vec2;

const BOLT_SPEED: f32 = 26.0;
const WAND_RANGE: f32 = 15.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Upgrade {
    Blades,
    Wand,
    Nova,
}

/// What a level brings, from the first on.
pub fn upgrade_at(level: u32) -> Upgrade {
    [Upgrade::Nova, Upgrade::Blades, Upgrade::Wand][level as usize % 3]
}

fn rank(weapon: Upgrade, progress: &Progress) -> u32 {
    (1..=progress.level).filter(|&level| upgrade_at(level) == weapon).count() as u32
}

fn bolt(from: Vec2, aim: Vec2, range: f32) -> impl Bundle {
    (Position(from), Velocity(aim * BOLT_SPEED), Harm(40.0), Lifetime(range / BOLT_SPEED))
}

/// A ring of bolts.
pub fn burst(from: Vec2, bolts: u32, range: f32, commands: &mut Commands) {
    for index in 0..bolts {
        commands.spawn(bolt(from, heading(index as f32 / bolts as f32), range));
    }
}

/// Two more, opposite each other.
pub fn add_blades(at: Vec2, progress: &Progress, commands: &mut Commands) {
    // Steps of the golden ratio spread any number of them evenly.
    let lead = rank(Upgrade::Blades, progress) as f32 * 0.309;
    for turns in [lead, lead + 0.5] {
        commands.spawn((Blade(turns), Position(at), Harm(30.0)));
    }
}

#[exclusive]
pub fn fire(
    hero: Single<(&Position, &mut Arsenal)>,
    foes: Nearby<Position, With<Foe>>,
    progress: Res<Progress>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let (at, mut arsenal) = hero.into_inner();
    arsenal.wand -= time.dt();
    if arsenal.wand <= 0.0
        && let Some((_, foe)) = foes.nearest(at.coords(), WAND_RANGE)
    {
        arsenal.wand = 0.7;
        let (aim, extra) = ((foe.0 - at.0).normalize_or(Vec2::X), rank(Upgrade::Wand, &progress));
        for index in 0..=extra {
            let fan = heading((index as f32 - extra as f32 / 2.0) * 0.03);
            commands.spawn(bolt(at.0, fan.rotate(aim), WAND_RANGE));
        }
    }
    arsenal.nova -= time.dt();
    if arsenal.nova <= 0.0 {
        arsenal.nova = 2.5;
        burst(at.0, 10 * rank(Upgrade::Nova, &progress), 11.0, &mut commands);
    }
}

#[system(Without<Hero>)]
pub fn whirl(at: &mut Position, blade: &Blade, hero: Single<&Position, With<Hero>>, progress: Res<Progress>) {
    at.0 = hero.0 + heading(blade.0 + progress.seconds * 0.55) * 4.5;
}

/// A bolt or a blade passes through, and hurts in each tick that it touches.
#[for_each_pair(Near<Position>, within = 0.9, scalar, target(With<Foe>))]
pub fn strike(harm: &Harm, #[target] victim: Entity, time: Res<Time>, mut hits: EventWriter<Hit>) {
    hits.write(Hit { victim, damage: harm.0 * time.dt() });
}
