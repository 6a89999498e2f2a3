//! Draws the world, and changes nothing in it.

use crate::camera::Camera;
use crate::controls::{Controls, HELP, mode};
use colony::map::{HEIGHT, TileMap, WIDTH, centre, tile_of};
use colony::modes::{App, Run, Tool};
use colony::parts::*;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use macroquad::prelude::{self as quad, Color};

const GROUND: Color = Color::from_hex(0x1d2620);
const WALL: Color = Color::from_hex(0x6b7078);
const ORE: Color = Color::from_hex(0xc9a15a);
const SELECTED: Color = Color::from_hex(0x8dff7a);
const SHOT: Color = Color::from_hex(0xfff2a8);

fn colour_of(faction: Faction) -> Color {
    Color::from_hex(if faction == Faction::Red { 0xe5533d } else { 0x4d9de0 })
}

/// Draws in the units of the map.
struct Pen<'a>(&'a Camera);

impl Pen<'_> {
    fn rectangle(&self, middle: Vec2, size: Vec2, colour: Color) {
        if self.0.sees(middle) {
            let size = (size * self.0.tile_size()).max(Vec2::splat(1.5));
            let corner = self.0.to_screen(middle) - size / 2.0;
            quad::draw_rectangle(corner.x, corner.y, size.x, size.y, colour);
        }
    }

    fn square(&self, middle: Vec2, side: f32, colour: Color) {
        self.rectangle(middle, Vec2::splat(side), colour);
    }

    /// A triangle that points where the transform does, with its tip and a rear corner.
    fn arrow(&self, at: Transform, tip: f32, rear: Vec2, colour: Color) {
        if self.0.sees(at.pos) {
            let (turn, corners) = (Vec2::from_angle(at.rot), [Vec2::X * tip, rear, rear.with_y(-rear.y)]);
            let [a, b, c] = corners.map(|corner| self.0.to_screen(at.pos + turn.rotate(corner)).to_array().into());
            quad::draw_triangle(a, b, c, colour);
        }
    }

    fn outline(&self, [a, b]: [Vec2; 2], colour: Color) {
        let (corner, size) = (self.0.to_screen(a.min(b)), (a - b).abs() * self.0.tile_size());
        quad::draw_rectangle_lines(corner.x, corner.y, size.x, size.y, 2.0, colour);
    }
}

pub fn draw(world: &World, camera: &Camera, controls: &Controls) {
    quad::clear_background(GROUND);
    if mode(world) == Some(App::InGame) {
        let pen = Pen(camera);
        draw_ground(world, &pen);
        draw_armies(world, &pen);
        controls.drag_start.into_iter().for_each(|start| pen.outline([start, camera.pointer()], SELECTED));
        if mode(world) == Some(Tool::Build) {
            let tile = tile_of(camera.pointer()).as_vec2();
            pen.outline([tile, tile + 1.0], quad::WHITE);
        }
        draw_bar(0.0, &format!("{}   {}", status(world), controls.notice));
    } else {
        draw_title("Colony: press Enter");
        draw_bar(0.0, &controls.notice);
    }
    if mode(world) == Some(Run::Paused) {
        draw_title("Paused");
    }
    draw_bar(quad::screen_height() - BAR, HELP);
}

fn draw_ground(world: &World, pen: &Pen<'_>) {
    let map = world.resource::<TileMap>();
    let tiles = (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| IVec2::new(x, y)));
    tiles.filter(|&tile| map.blocked(tile)).for_each(|tile| pen.square(centre(tile), 1.0, WALL));
    for (tile, &faction, is_mine, is_off) in world.query::<(&OnTile, &Faction, Has<Mine>, Has<SwitchedOff>)>() {
        pen.square(centre(tile.0), 3.0, if is_off { WALL } else { colour_of(faction) });
        pen.square(centre(tile.0), 1.0, if is_mine { ORE } else { quad::WHITE });
    }
    world.query_filtered::<&OnTile, With<Item>>().iter().for_each(|tile| pen.square(centre(tile.0), 0.5, ORE));
}

/// All that moves is drawn between its last two steps.
fn draw_armies(world: &World, pen: &Pen<'_>) {
    let share = world.resource::<Time>().overstep_fraction();
    let units = world.query::<(Entity, &Previous, &Transform, &Faction, &Health, Has<Worker>, Has<Selected>)>();
    for (unit, previous, now, &faction, health, is_worker, is_selected) in units {
        let (at, colour) = (previous.blend(&now, share), if is_selected { SELECTED } else { colour_of(faction) });
        let colour = colour.with_alpha(0.4 + 0.6 * health.hp / health.max);
        match is_worker {
            true => pen.square(at.pos, 0.7, colour),
            false => pen.arrow(at, 0.6, Vec2::new(-0.4, 0.4), colour),
        }
        if is_worker && world.pairs::<HeldBy>().sources(unit).len() > 0 {
            pen.square(at.pos, 0.4, ORE);
        }
    }
    // A barrel would be less than a pixel wide.
    if pen.0.tile_size() > 8.0 {
        for (previous, now) in world.query_filtered::<(&Previous, &Transform), With<Turret>>() {
            pen.arrow(previous.blend(&now, share), 0.5, Vec2::new(0.0, 0.08), quad::LIGHTGRAY);
        }
    }
    for (previous, now) in world.query_filtered::<(&Previous, &Transform), With<Projectile>>() {
        pen.square(previous.blend(&now, share).pos, 0.2, SHOT);
    }
}

fn status(world: &World) -> String {
    let (Stats { steps, kills, ingots, .. }, speed) = (world.resource(), world.resource::<Time>().scale());
    let (units, selected) = (world.query::<&Unit>().count(), world.query::<&Selected>().count());
    let tool = mode::<Tool>(world).map_or_else(String::new, |tool| format!("   tool: {tool:?}"));
    format!(
        "step {steps}   speed {speed}   {units} units   {selected} selected   {kills} kills   {ingots} ingots{tool}"
    )
}

/// The height of a line of text, in pixels.
const BAR: f32 = 24.0;

fn draw_bar(top: f32, text: &str) {
    quad::draw_rectangle(0.0, top, quad::screen_width(), BAR, quad::BLACK.with_alpha(0.75));
    quad::draw_text(text, 8.0, top + 16.0, 16.0, quad::WHITE);
}

fn draw_title(text: &str) {
    let (width, y) = (quad::measure_text(text, None, 64, 1.0).width, quad::screen_height() / 2.0);
    let x = (quad::screen_width() - width) / 2.0;
    quad::draw_rectangle(x - 24.0, y - 52.0, width + 48.0, 76.0, quad::BLACK.with_alpha(0.75));
    quad::draw_text(text, x, y, 64.0, quad::WHITE);
}
