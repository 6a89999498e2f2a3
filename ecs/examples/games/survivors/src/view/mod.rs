//! Draws a game as `0xRRGGBB` pixels, in any size and shape. The window and the page show the same picture.

mod field;
mod hud;
mod picture;

use crate::game::Horde;
use crate::keys::Rules;
use crate::night::Progress;
use crate::play::Play;
use ecs::prelude::*;
use hud::Hud;
use picture::Picture;

const WHITE: u32 = 0xff_ff_ff;
const GREY: u32 = 0xa0_a8_b8;
const RED: u32 = 0xff_58_50;
const GOLD: u32 = 0xff_e0_70;
const GREEN: u32 = 0x60_e0_70;
const BLUE: u32 = 0x58_c0_ff;

/// What the hints speak of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controls {
    Keyboard,
    Touch,
}

pub fn draw(play: &Play, controls: Controls, pixels: &mut [u32], width: usize) {
    let mut picture = Picture::new(pixels, width);
    match play.session.rules() {
        Rules::Night => field::draw_night(&play.session.world, &mut picture),
        Rules::Stress => field::draw_stress(&play.session.world, &mut picture),
    }
    Hud::new(&mut picture, play, controls).draw();
}

/// The state of the game in a line, for a terminal or a screen reader.
pub fn status(play: &Play) -> String {
    let Play { session, .. } = play;
    let (kills, entities, frames) = (kills(&session.world), session.world.len(), session.frames_to_rewind());
    format!("{:?}: {kills} kills, {entities} entities, {frames} frames to rewind", play.screen())
}

fn kills(world: &World) -> u32 {
    let of_stress = || world.get_resource().map_or(0, |horde: &Horde| horde.kills);
    world.get_resource().map_or_else(of_stress, |progress: &Progress| progress.kills)
}
