//! The survivors game for WebAssembly. `index.html` calls these functions.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use survivors::session::{ENEMIES, Session};
use survivors::view;

thread_local! {
    static SESSION: RefCell<Session> = RefCell::new(Session::new(ENEMIES));
    static PIXELS: RefCell<Vec<u32>> = RefCell::new(vec![0; view::WIDTH * view::HEIGHT]);
    static STATUS: RefCell<CString> = RefCell::default();
}

/// Plays a frame, with these keys held.
#[unsafe(no_mangle)]
pub extern "C" fn step(held: u8) {
    SESSION.with_borrow_mut(|session| session.step(held)).expect("no system fails");
}

/// The picture as RGBA bytes, until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn draw() -> *const u32 {
    PIXELS.with_borrow_mut(|pixels| {
        SESSION.with_borrow(|session| view::draw(&session.world, pixels));
        pixels.iter_mut().for_each(|pixel| *pixel = (*pixel << 8 | 0xff).to_be());
        pixels.as_ptr()
    })
}

/// A line of text that ends with a zero byte, until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn status() -> *const c_char {
    let line = SESSION.with_borrow(|session| view::status(&session.world));
    STATUS.set(CString::new(line).expect("the line has no zero byte"));
    STATUS.with_borrow(|line| line.as_ptr())
}

/// What the native game prints after the same keys.
#[unsafe(no_mangle)]
pub extern "C" fn fingerprint() -> u64 {
    SESSION.with_borrow(|session| session.registry.fingerprint(&session.world)).expect("every type is named")
}

/// The page drives the game, so nothing is left to do here.
fn main() {}
