//! What hecs and sky_ecs share, whose components are plain types. `E` is a library's handle.

use super::{Recruit, SLOWED_FOR, SPEED, delta, push_away};
use crate::grid::Grid;
use glam::Vec2;
use std::time::Duration;

pub(super) struct Id(pub u32);
pub(super) struct Position(pub Vec2);
pub(super) struct Velocity(pub Vec2);
pub(super) struct Life(pub f32);
pub(super) struct Health(pub f32);
pub(super) struct Speed(pub f32);
pub(super) struct Whim(pub Vec2);
pub(super) struct Push(pub Vec2);
pub(super) struct Jaws(pub f32);

impl Speed {
    pub(super) fn restore(&mut self) {
        self.0 = SPEED;
    }
}

pub(super) fn enemy((id, at, health): Recruit) -> (Id, Position, Health, Speed, Whim, Push, Jaws) {
    (Id(id), Position(at), Health(health), Speed(SPEED), Whim(Vec2::ZERO), Push(Vec2::ZERO), Jaws(0.0))
}

pub(super) fn bullet((id, at, velocity): (u32, Vec2, Vec2)) -> (Id, Position, Velocity, Life) {
    (Id(id), Position(at), Velocity(velocity), Life(2.5))
}

#[inline(always)]
pub(super) fn separate<E: Copy + PartialEq>(grid: &Grid<Vec2, E>, entity: E, at: &Position, push: &mut Push) {
    let mut sum = Vec2::ZERO;
    grid.for_each_near(at.0, |other, it| {
        if it != entity {
            sum += push_away(at.0, other)
        }
    });
    push.0 = sum;
}

/// The enemies that are slowed, and for how long they have been.
pub(super) struct Slowed<E> {
    list: Vec<(E, Duration)>,
    /// How many of them were listed before this tick.
    older: usize,
}

impl<E: Copy> Slowed<E> {
    pub(super) fn new() -> Self {
        Self { list: Vec::new(), older: 0 }
    }

    #[inline(always)]
    pub(super) fn hit(&mut self, victim: E, (health, speed): (&mut Health, &mut Speed)) {
        health.0 -= 1.0;
        if speed.0 == SPEED {
            speed.0 *= 0.4;
            self.list.push((victim, Duration::ZERO));
        }
    }

    /// Ends the tick, and calls `restore` for each whose time is up.
    pub(super) fn recover(&mut self, mut restore: impl FnMut(E)) {
        let (mut older, delta) = (0..self.older, delta());
        self.list.retain_mut(|(entity, elapsed)| {
            *elapsed += if older.next().is_some() { delta } else { Duration::ZERO };
            if *elapsed >= SLOWED_FOR {
                restore(*entity);
            }
            *elapsed < SLOWED_FOR
        });
        self.older = self.list.len();
    }
}
