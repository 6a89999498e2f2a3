//! Draws the world, with the hero in the middle.

use super::picture::{LETTER, Picture, mix};
use super::{BLUE, GOLD, GREEN, RED, WHITE};
use crate::game::{ARENA, Bullet, Enemy, Slowed};
use crate::night::*;
use ecs::prelude::*;
use glam::Vec2;

const DARK: u32 = 0x0b_0e_1a;
const FIRST_LIGHT: u32 = 0x2a_20_38;

const HERO: [u8; 8] = [0x18, 0x3c, 0x18, 0x7e, 0xbd, 0x3c, 0x24, 0x66];
const WALKER: [u8; 8] = [0x3c, 0x7e, 0xdb, 0xdb, 0xff, 0xff, 0xff, 0xa5];
const RUNNER: [u8; 8] = [0x00, 0x81, 0xdb, 0xff, 0x7e, 0x3c, 0x18, 0x00];
const BRUTE: [u8; 8] = [0x81, 0xff, 0xff, 0x99, 0xff, 0x7e, 0x5a, 0x5a];
const BLADE: [u8; 8] = [0x08, 0x18, 0x18, 0xfe, 0x7f, 0x18, 0x18, 0x10];
const BALL: [u8; 8] = [0x00, 0x3c, 0x7e, 0x7e, 0x7e, 0x7e, 0x3c, 0x00];

pub fn loot_look(loot: Loot) -> ([u8; 8], u32) {
    match loot {
        Loot::Gem => ([0x18, 0x3c, 0x7e, 0xff, 0xff, 0x7e, 0x3c, 0x18], BLUE),
        Loot::Heart => ([0x66, 0xff, 0xff, 0xff, 0x7e, 0x3c, 0x18, 0x00], GREEN),
        Loot::Bomb => ([0x60, 0x10, 0x3c, 0x7a, 0xfd, 0xff, 0x7e, 0x3c], GOLD),
    }
}

struct Camera<'a, 'p> {
    picture: &'a mut Picture<'p>,
    middle: Vec2,
    pixels_per_unit: f32,
}

impl<'a, 'p> Camera<'a, 'p> {
    /// It shows about a square of `span` units, stretched to the shape of the picture.
    fn on_hero(world: &World, picture: &'a mut Picture<'p>, span: f32) -> Self {
        let middle = world.query_filtered::<&Position, With<Hero>>().single().map_or(Vec2::ZERO, |at| at.0);
        Self { pixels_per_unit: picture.size().element_product().sqrt() / span, picture, middle }
    }

    fn corner(&self, at: Vec2, width: f32) -> Vec2 {
        ((at - self.middle - width / 2.0) * self.pixels_per_unit + self.picture.size() / 2.0).round()
    }

    fn square(&mut self, at: Vec2, width: f32, colour: u32) {
        self.picture.fill(self.corner(at, width), Vec2::splat((width * self.pixels_per_unit).max(1.0)), colour);
    }

    /// A square, where it is too small for its dots.
    fn sprite(&mut self, at: Vec2, width: f32, rows: [u8; 8], colour: u32) {
        match width * self.pixels_per_unit / LETTER {
            ..1.0 => self.square(at, width * 0.8, colour),
            dot => self.picture.sprite(self.corner(at, width), dot, rows, colour),
        }
    }
}

pub fn draw_night(world: &World, picture: &mut Picture) {
    let ground = mix(DARK, FIRST_LIGHT, world.get_resource().map_or(0.0, |it: &Progress| it.seconds / DAWN));
    picture.fill(Vec2::ZERO, picture.size(), ground);
    let mut camera = Camera::on_hero(world, picture, 72.0);
    let hero = camera.middle;
    let lit = |at: Vec2, colour: u32| mix(ground, colour, (SIGHT - at.distance(hero)) / 16.0);

    // Stones on the ground show that the hero moves.
    for (x, y) in (-10..=10).flat_map(|x| (-10..=10).map(move |y| (x, y))) {
        let at = ((hero / 6.0).round() + Vec2::new(x as f32, y as f32)) * 6.0;
        camera.square(at, 0.25, lit(at, 0x38_40_58));
    }
    let spacing = world.get_resource().map_or(1.0, Swarm::spacing);
    for (at, foe) in world.query::<(&Position, &Foe)>() {
        let (rows, width, colour) = match foe {
            Foe::Walker => (WALKER, 0.9, 0xd0_48_48),
            Foe::Runner => (RUNNER, 1.0, 0xff_98_38),
            Foe::Brute => (BRUTE, 1.2, 0xa8_68_f0),
        };
        camera.sprite(at.0, width * spacing, rows, lit(at.0, colour));
    }
    for (at, &loot, lifetime) in world.query::<(&Position, &Loot, &Lifetime)>() {
        let ((rows, colour), width) = (loot_look(loot), if loot == Loot::Gem { 0.9 } else { 1.8 });
        camera.sprite(at.0, width, rows, mix(ground, colour, lifetime.0 / 2.0));
    }
    world.query_filtered::<&Position, With<Spark>>().iter().for_each(|at| camera.square(at.0, 0.2, 0xff_c8_b0));
    for (at, velocity) in world.query_filtered::<(&Position, &Velocity), With<Harm>>() {
        for age in [0.9, 0.6, 0.3, 0.0] {
            camera.sprite(at.0 - velocity.0 * age * 0.06, 1.0 - age * 0.6, BALL, mix(GOLD, ground, age));
        }
    }
    world.query_filtered::<&Position, With<Blade>>().iter().for_each(|at| camera.sprite(at.0, 1.7, BLADE, 0xb8_f0_f0));
    for (health, pain) in world.query::<(&Health, &Pain)>() {
        camera.sprite(hero, 2.8, BALL, ground);
        camera.sprite(hero, 2.0, HERO, mix(WHITE, RED, pain.0 * 0.7));
        let (corner, bar) = (camera.corner(hero + Vec2::Y * 3.0, 3.0), Vec2::new(3.0, 0.35) * camera.pixels_per_unit);
        camera.picture.fill(corner, bar, 0);
        camera.picture.fill(corner, bar * Vec2::new(health.0 / HERO_HEALTH, 1.0), GREEN);
    }
}

pub fn draw_stress(world: &World, picture: &mut Picture) {
    picture.fill(Vec2::ZERO, picture.size(), 0x06_07_0b);
    let mut camera = Camera::on_hero(world, picture, 106.0);
    camera.square(Vec2::ZERO, 2.0 * ARENA, 0x14_18_22);
    for (at, is_slowed) in world.query_filtered::<(&Position, Has<Slowed>), With<Enemy>>() {
        camera.square(at.0, 0.4, if is_slowed { BLUE } else { 0xd0_50_48 });
    }
    world.query_filtered::<&Position, With<Bullet>>().iter().for_each(|at| camera.square(at.0, 0.3, GOLD));
    world.query_filtered::<&Position, With<Hero>>().iter().for_each(|at| camera.sprite(at.0, 2.0, HERO, WHITE));
}
