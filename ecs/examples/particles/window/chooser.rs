//! Asks for a picture and reads it, without holding up the window.

use crate::Result;
use crate::picture::Picture;
use rfd::{AsyncFileDialog, FileHandle};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

/// The dialog's answer is the same when it is cancelled and when it cannot be shown.
const NOTHING_CHOSEN: &str = "no picture was chosen; if no dialog came up, start with --image FILE";

enum State {
    Idle,
    Asking(Pin<Box<dyn Future<Output = Option<FileHandle>>>>),
    Reading(JoinHandle<Result<Picture>>),
}

pub struct Chooser {
    particles: usize,
    state: State,
}

impl Chooser {
    pub fn new(particles: usize) -> Self {
        Self { particles, state: State::Idle }
    }

    /// Shows the dialog, unless a choice is under way.
    pub fn open(&mut self) {
        if matches!(self.state, State::Idle) {
            let dialog = AsyncFileDialog::new()
                .set_title("Choose a picture")
                .add_filter("PNG or JPEG", &["png", "jpg", "jpeg", "PNG", "JPG", "JPEG"]);
            self.state = State::Asking(Box::pin(dialog.pick_file()));
        }
    }

    /// How the choice ended, once it has.
    pub fn poll(&mut self) -> Option<Result<Picture>> {
        let particles = self.particles;
        self.state = match std::mem::replace(&mut self.state, State::Idle) {
            State::Asking(mut dialog) => match dialog.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Pending => State::Asking(dialog),
                Poll::Ready(Some(file)) if !file.path().as_os_str().is_empty() => {
                    State::Reading(thread::spawn(move || Picture::open(file.path(), particles)))
                }
                Poll::Ready(_) => return Some(Err(NOTHING_CHOSEN.into())),
            },
            State::Reading(reader) if reader.is_finished() => {
                return Some(reader.join().unwrap_or_else(|_| Err("the picture's decoder has panicked".into())));
            }
            unchanged => unchanged,
        };
        None
    }
}
