//! The survivors game for WebAssembly. `page.js` calls these functions.

use std::cell::RefCell;
use std::time::Duration;
use survivors::keys::{Recording, Rules};
use survivors::play::Play;
use survivors::session::Session;
use survivors::view::{self, Controls};

thread_local! {
    static PLAY: RefCell<Play> = RefCell::new(Play::new(Session::new(Rules::Night), true));
    static RECORDING: RefCell<Recording> = const { RefCell::new(Recording { rules: Rules::Night, frames: Vec::new() }) };
    static PIXELS: RefCell<Vec<u32>> = RefCell::default();
    static REPLY: RefCell<Vec<u8>> = RefCell::default();
}

/// Keeps bytes for the page to read until the next reply, behind their length as a little-endian `u32`.
fn reply(bytes: &[u8]) -> *const u8 {
    REPLY.set([&(bytes.len() as u32).to_le_bytes(), bytes].concat());
    REPLY.with_borrow(|reply| reply.as_ptr())
}

/// Offers a frame with these keys held. Returns whether it was played.
#[unsafe(no_mangle)]
pub extern "C" fn step(held: u8) -> bool {
    PLAY.with_borrow_mut(|play| {
        let Some(played) = play.admit(held) else { return false };
        RECORDING.with_borrow_mut(|recording| recording.frames.push(played));
        play.session.step(played).expect("no system fails");
        true
    })
}

/// Tells how long the last `step` took.
#[unsafe(no_mangle)]
pub extern "C" fn note_step_time(microseconds: u32) {
    PLAY.with_borrow_mut(|play| play.note_step_time(Duration::from_micros(microseconds.into())));
}

/// Stops the game until the next key.
#[unsafe(no_mangle)]
pub extern "C" fn pause() {
    PLAY.with_borrow_mut(Play::pause);
}

/// The picture as RGBA bytes, until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn draw(width: usize, height: usize, is_touched: bool) -> *const u32 {
    let controls = if is_touched { Controls::Touch } else { Controls::Keyboard };
    PIXELS.with_borrow_mut(|pixels| {
        pixels.resize(width * height, 0);
        PLAY.with_borrow(|play| view::draw(play, controls, pixels, width));
        pixels.iter_mut().for_each(|pixel| *pixel = (*pixel << 8 | 0xff).to_be());
        pixels.as_ptr()
    })
}

/// Replies with a line of text, which starts with the name of the screen.
#[unsafe(no_mangle)]
pub extern "C" fn status() -> *const u8 {
    reply(PLAY.with_borrow(view::status).as_bytes())
}

/// Replies with a file for `--replay`.
#[unsafe(no_mangle)]
pub extern "C" fn recording() -> *const u8 {
    reply(&RECORDING.with_borrow(Recording::to_bytes))
}

/// What the native game prints after the same keys.
#[unsafe(no_mangle)]
pub extern "C" fn fingerprint() -> u64 {
    PLAY.with_borrow(|Play { session, .. }| session.registry.fingerprint(&session.world)).expect("every type is named")
}

/// The page drives the game, so nothing is left to do here.
fn main() {}
