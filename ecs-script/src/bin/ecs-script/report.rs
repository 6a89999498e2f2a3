//! What a run shows on standard error: its progress, and each script error once.

use crate::game::Game;
use ecs_script::{ErrorKind, ScriptError};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::collections::HashSet;
use std::time::Duration;

/// A run that ends sooner shows no bar.
const QUIET_START: Duration = Duration::from_millis(500);

pub struct Report {
    bar: ProgressBar,
    bar_is_due: bool,
    /// By script, the places that have failed since its last reload.
    shown: HashSet<(String, String, Option<u32>, ErrorKind)>,
    errors: u64,
    repeats: u64,
}

/// What scripts have had to say in one frame.
pub struct News {
    pub notices: Vec<String>,
    /// The paths of the scripts.
    pub reloaded: Vec<String>,
    /// Each with whether it stands though it will not be told again.
    pub errors: Vec<(ScriptError, bool)>,
}

impl Report {
    pub fn new(frames: Option<u64>) -> Self {
        let template = if frames.is_some() {
            "{wide_bar} frame {pos} of {len}, {eta} left"
        } else {
            "frame {pos}; Ctrl-C ends the run"
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bar = ProgressBar::with_draw_target(frames, ProgressDrawTarget::hidden()).with_style(style);
        Self { bar, bar_is_due: false, shown: HashSet::new(), errors: 0, repeats: 0 }
    }

    pub fn without_progress() -> Self {
        Self { bar_is_due: true, ..Self::new(None) }
    }

    pub fn frame_done(&mut self, game: &mut Game) -> News {
        let (frame, messages, mut scripts) = (game.frame(), game.take_messages(), game.scripts());
        let mut news = News { notices: scripts.take_notices(), reloaded: Vec::new(), errors: Vec::new() };
        for notice in &news.notices {
            if let Some(path) = notice.strip_suffix(": reloaded") {
                self.shown.retain(|(failed, ..)| failed != path);
                news.reloaded.push(path.to_owned());
            }
            self.bar.suspend(|| eprintln!("frame {frame}: {}", printable(notice)));
        }
        for (message, is_error) in messages {
            let text = printable(&message);
            let line =
                if is_error { format!("error: {text} (frame {frame})") } else { format!("frame {frame}: {text}") };
            self.bar.suspend(|| eprintln!("{line}"));
            self.errors += u64::from(is_error);
            news.notices.push(message);
        }
        for error in scripts.take_errors() {
            self.errors += 1;
            // A bad edit is reported once, and timeouts end in a suspension that must be seen.
            let is_told_once = matches!(error.kind(), ErrorKind::Load | ErrorKind::Timeout)
                || error.message().ends_with("the last good version runs on");
            let place = (error.script().to_owned(), error.path().to_owned(), error.line(), error.kind());
            if self.shown.insert(place) || is_told_once {
                let text = printable(&error.to_string());
                let (cause, calls) = text.split_at(text.find("\n    ").unwrap_or(text.len()));
                self.bar.suspend(|| eprintln!("error: {cause} (frame {frame}){calls}"));
            } else {
                self.repeats += 1;
            }
            news.errors.push((error, is_told_once));
        }
        if !self.bar_is_due && self.bar.elapsed() > QUIET_START {
            self.bar_is_due = true;
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(1);
        news
    }

    /// Tells what the end of the game has found, and sums up. Returns the number of script errors.
    pub fn finish(mut self, frames: u64, game: &mut Game) -> u64 {
        self.frame_done(game);
        self.bar.finish_and_clear();
        let entities = game.world.len();
        let errors = match (self.errors, self.repeats) {
            (0, _) => String::new(),
            (errors, 0) => format!(", script errors: {errors}"),
            (errors, repeats) => format!(", script errors: {errors} ({repeats} repeated and not shown)"),
        };
        eprintln!("frames: {frames}, entities: {entities}, time: {:.2?}{errors}", self.bar.elapsed());
        self.errors
    }
}

/// Escapes control characters, so that a script's text cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() && !matches!(c, '\n' | '\t') { c.escape_default().to_string() } else { c.to_string() }
    };
    text.chars().map(escape).collect()
}
