//! What lies over the field: bars, figures, and the panels of the start, the pause and the end.

use super::field::loot_look;
use super::picture::{LETTER, Picture};
use super::{BLUE, Controls, GOLD, GREEN, GREY, RED, WHITE, kills};
use crate::game;
use crate::history::FRAMES_KEPT;
use crate::keys::Rules;
use crate::night::*;
use crate::play::{Play, Screen};
use crate::session::FRAME;
use ecs::prelude::*;
use glam::Vec2;

/// The layout is in dots, and needs this many across the shorter side.
const DOTS: f32 = 340.0;
const VIOLET: u32 = 0x90_a0_ff;

pub struct Hud<'a, 'p> {
    picture: &'a mut Picture<'p>,
    play: &'a Play,
    controls: Controls,
    /// In pixels.
    dot: f32,
    /// In dots.
    size: Vec2,
}

impl<'a, 'p> Hud<'a, 'p> {
    pub fn new(picture: &'a mut Picture<'p>, play: &'a Play, controls: Controls) -> Self {
        let dot = (picture.size().min_element() / DOTS).floor().max(1.0);
        Self { size: picture.size() / dot, picture, play, controls, dot }
    }

    pub fn draw(&mut self) {
        let again = self.hint("Enter plays again", "Tap to play again");
        let undo = self.hint("Hold R to turn back time", "Hold << to turn back time");
        let go_on = self.hint("Move or press P to go on", "Tap or drag to go on");
        let tenfold = self.hint("T changes the horde tenfold", "x10 changes the horde tenfold");
        let score = self.score();
        match self.play.screen() {
            Screen::Start => self.start(),
            Screen::Playing => self.news(),
            Screen::Rewinding => self.rewind(),
            Screen::Paused => self.panel("PAUSED", WHITE, &[(go_on, GOLD)]),
            Screen::Lost => self.panel("OVERRUN", RED, &[(&score, WHITE), (undo, GOLD), (again, GREY)]),
            Screen::Won => self.panel("DAWN!", GOLD, &[(&score, WHITE), (again, GOLD), (tenfold, GREY)]),
        }
        self.figures();
    }

    fn world(&self) -> &'a World {
        &self.play.session.world
    }

    fn hint(&self, for_keys: &'static str, for_touch: &'static str) -> &'static str {
        if self.controls == Controls::Touch { for_touch } else { for_keys }
    }

    fn score(&self) -> String {
        let kills = kills(self.world());
        match self.world().get_resource::<Progress>() {
            Some(progress) => format!("{:.0} s, {kills} kills, level {}", progress.seconds.floor(), progress.level),
            None => format!("{kills} kills"),
        }
    }

    fn text(&mut self, at: Vec2, align: f32, scale: f32, text: &str, colour: u32) {
        self.picture.text(at * self.dot, align, scale * self.dot, text, colour);
    }

    fn centred(&mut self, y: f32, scale: f32, text: &str, colour: u32) {
        self.text(Vec2::new(self.size.x / 2.0, y), 0.5, scale, text, colour);
    }

    fn shade(&mut self, corner: Vec2, size: Vec2, colour: u32, part: f32) {
        self.picture.tint(corner * self.dot, size * self.dot, colour, part);
    }

    fn bar(&mut self, y: f32, label: &str, part: f32, colour: u32) {
        let (corner, size) = (Vec2::new(60.0, y), Vec2::new(70.0, 7.0));
        self.text(Vec2::new(6.0, y), 0.0, 1.0, label, colour);
        self.shade(corner, size, colour, 0.2);
        self.shade(corner, size * Vec2::new(part.clamp(0.0, 1.0), 1.0), colour, 1.0);
    }

    fn figures(&mut self) {
        let (world, Vec2 { x: width, y: height }) = (self.world(), self.size);
        let health = world.query_filtered::<&Health, With<Hero>>().single().map_or(0.0, |health| health.0);
        self.shade(Vec2::ZERO, Vec2::new(width, 40.0), 0, 0.6);
        self.bar(16.0, "REWIND", self.play.session.frames_to_rewind() as f32 / FRAMES_KEPT as f32, VIOLET);
        if let Some(progress) = world.get_resource::<Progress>() {
            let gems = progress.gems as f32 / progress.gems_needed() as f32;
            self.bar(5.0, "HEALTH", health / HERO_HEALTH, GREEN);
            self.bar(27.0, &format!("LVL {}", progress.level), gems, BLUE);
            self.centred(6.0, 2.0, &format!("{:.0}", (DAWN - progress.seconds).max(0.0).ceil()), GOLD);
            self.centred(27.0, 1.0, "to dawn", GREY);
        } else {
            self.bar(5.0, "HEALTH", health / game::HERO_HEALTH, GREEN);
        }
        self.text(Vec2::new(width - 6.0, 5.0), 1.0, 1.0, &format!("{} kills", kills(world)), WHITE);
        if self.play.session.multiple() > 1 {
            self.text(Vec2::new(width - 6.0, 16.0), 1.0, 1.0, "horde x10", RED);
        }
        let tick = match self.play.tick_time().as_secs_f32() * 1000.0 {
            0.0 => String::new(),
            milliseconds => format!(", {milliseconds:.2} ms a tick"),
        };
        self.shade(Vec2::new(0.0, height - 16.0), Vec2::new(width, 16.0), 0, 0.6);
        self.centred(height - 12.0, 1.0, &format!("ecs: {} entities{tick}", world.len()), WHITE);
    }

    fn panel(&mut self, title: &str, colour: u32, lines: &[(&str, u32)]) {
        let size = Vec2::new(324.0, 56.0 + 14.0 * lines.len() as f32);
        // A small panel stands above the hero, so that the player sees what has happened.
        let top = if lines.len() > 3 { (self.size.y - size.y) / 2.0 } else { self.size.y / 2.0 - size.y - 24.0 };
        self.shade(Vec2::new((self.size.x - size.x) / 2.0, top), size, 0, 0.88);
        self.centred(top + 12.0, 3.0, title, colour);
        for (index, &(line, colour)) in lines.iter().enumerate() {
            self.centred(top + 48.0 + 14.0 * index as f32, 1.0, line, colour);
        }
    }

    fn start(&mut self) {
        let begin = (self.hint("Move with the arrows or WASD to begin", "Drag anywhere to move and begin"), GOLD);
        let undo = (self.hint("Hold R to turn back time", "Hold << to turn back time"), GREY);
        let (about, gap) = (("A demo of ecs, a Rust library", GREY), ("", GREY));
        if self.play.session.rules() == Rules::Stress {
            return self.panel("STRESS", RED, &[about, ("The benchmark's horde has no end", WHITE), gap, undo, begin]);
        }
        let tenfold = match self.play.session.multiple() {
            1 => self.hint("T raises the horde tenfold", "x10 raises the horde tenfold"),
            _ => self.hint("T brings back the usual horde", "x10 brings back the usual horde"),
        };
        let (goal, how) = (("Last 60 seconds, until dawn.", WHITE), ("Weapons fire themselves. Keep moving!", WHITE));
        self.panel("SURVIVORS", RED, &[about, gap, goal, how, gap, gap, gap, undo, (tenfold, GREY), gap, begin]);
        for (loot, x, effect) in
            [(Loot::Gem, -124.0, "weapons"), (Loot::Heart, -28.0, "health"), (Loot::Bomb, 60.0, "blast")]
        {
            let (at, (rows, colour)) = (self.size / 2.0 + Vec2::new(x, 13.0), loot_look(loot));
            self.picture.sprite(at * self.dot, self.dot, rows, colour);
            self.text(at + Vec2::X * 1.5 * LETTER, 0.0, 1.0, effect, colour);
        }
    }

    fn news(&mut self) {
        let is_fresh = |progress: &&Progress| progress.level > 0 && progress.seconds < progress.levelled_at + 1.5;
        if let Some(progress) = self.world().get_resource().filter(is_fresh) {
            let gain = match upgrade_at(progress.level) {
                Upgrade::Blades => "+2 BLADES",
                Upgrade::Wand => "+1 WAND BOLT",
                Upgrade::Nova => "+10 NOVA BOLTS",
            };
            self.centred(56.0, 2.0, gain, BLUE);
        }
    }

    fn rewind(&mut self) {
        let frames = self.play.session.frames_to_rewind();
        // Stripes roll over the picture, as on a tape.
        for y in (frames % 8..self.size.y as u64).step_by(8) {
            self.shade(Vec2::new(0.0, y as f32), Vec2::new(self.size.x, 3.0), VIOLET, 0.2);
        }
        match FRAME.as_secs_f32() * frames as f32 {
            0.0 => self.centred(56.0, 2.0, "|< NO FURTHER", WHITE),
            seconds => self.centred(56.0, 2.0, &format!("<< {seconds:.1} s"), WHITE),
        }
    }
}
