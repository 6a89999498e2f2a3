//! Draws a world as `0xRRGGBB` pixels, with the hero in the middle.

use super::game::{ARENA, Bullet, Enemy, HERO_HEALTH, Health, Hero, Horde, Position, Slowed};
use ecs::prelude::*;
use glam::Vec2;

pub const WIDTH: usize = 1280;
pub const HEIGHT: usize = 720;
const PIXELS_PER_UNIT: f32 = 9.0;

fn fill(pixels: &mut [u32], corner: Vec2, size: Vec2, colour: u32) {
    let [from, to] = [corner, corner + size].map(|at| at.min(Vec2::new(WIDTH as f32, HEIGHT as f32)).as_usizevec2());
    (from.y..to.y).for_each(|y| pixels[y * WIDTH..][from.x..to.x.max(from.x)].fill(colour));
}

pub fn draw(world: &World, pixels: &mut [u32]) {
    let Ok((hero, health)) = world.query_filtered::<(&Position, &Health), With<Hero>>().single() else {
        return pixels.fill(0x30_08_08);
    };
    pixels.fill(0x06_07_0b);
    let mut square = |at: Vec2, width: f32, colour: u32| {
        let corner = (at - hero.0 - width / 2.0) * PIXELS_PER_UNIT + Vec2::new(WIDTH as f32, HEIGHT as f32) / 2.0;
        fill(pixels, corner, Vec2::splat(width * PIXELS_PER_UNIT), colour);
    };
    square(Vec2::ZERO, 2.0 * ARENA, 0x14_18_22);
    for (at, is_slowed) in world.query_filtered::<(&Position, Has<Slowed>), With<Enemy>>() {
        square(at.0, 0.4, if is_slowed { 0x58_a8_f0 } else { 0xd0_50_48 });
    }
    world.query_filtered::<&Position, With<Bullet>>().iter().for_each(|at| square(at.0, 0.3, 0xff_e0_70));
    square(hero.0, 1.4, 0xff_ff_ff);
    fill(pixels, Vec2::splat(16.0), Vec2::new(304.0, 16.0), 0);
    fill(pixels, Vec2::splat(18.0), Vec2::new(300.0 * health.0 / HERO_HEALTH, 12.0), 0x60_e0_70);
}

/// A line for the title.
pub fn status(world: &World) -> String {
    let kills = world.get_resource::<Horde>().map_or(0, |horde| horde.kills);
    match world.query::<&Hero>().is_empty() {
        true => format!("{kills} kills | game over: Enter starts again, R rewinds"),
        false => format!("{kills} kills"),
    }
}
