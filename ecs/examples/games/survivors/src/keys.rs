//! The keys that are held in a frame, as the bits of a byte, and files of such bytes.

pub const LEFT: u8 = 1;
pub const RIGHT: u8 = 2;
pub const UP: u8 = 4;
pub const DOWN: u8 = 8;
pub const CONFIRM: u8 = 16;
pub const REWIND: u8 = 32;
/// Starts a new night with ten times the horde, or with the usual one again.
pub const TENFOLD: u8 = 64;
/// It is never played or recorded.
pub const PAUSE: u8 = 128;

/// A file of the stress mode has no header. It cannot start like this, as its bytes are below `TENFOLD`.
const NIGHT_HEADER: &[u8] = b"\x89night\n";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rules {
    Night,
    Stress,
}

/// The keys of each frame since the start, from which the game can be played again.
#[derive(PartialEq, Debug)]
pub struct Recording {
    pub rules: Rules,
    pub frames: Vec<u8>,
}

impl Recording {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (rules, frames, limit) = match bytes.strip_prefix(NIGHT_HEADER) {
            Some(frames) => (Rules::Night, frames, PAUSE),
            None => (Rules::Stress, bytes, TENFOLD),
        };
        match frames.iter().position(|&held| held >= limit) {
            Some(frame) => Err(format!("it is not a file of keys: frame {frame} holds an unknown one")),
            None => Ok(Self { rules, frames: frames.to_vec() }),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [if self.rules == Rules::Night { NIGHT_HEADER } else { &[] }, &self.frames].concat()
    }
}
