//! The text over the game: `shared` numbers, what each script costs, messages and errors.

use crate::canvas::{Canvas, Colour, LETTER};
use crate::report::{News, printable};
use ecs::World;
use ecs_script::{ScriptError, ScriptShared, Scripts};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// Figures are means over this long.
const PERIOD: Duration = Duration::from_secs(1);
/// How long a message stays, and an error after it last came up.
const LINGER: Duration = Duration::from_secs(5);
const MAX_MESSAGES: usize = 5;

const PLAIN: Colour = [170, 180, 195];
const BRIGHT: Colour = [255, 255, 255];
const WARNING: Colour = [255, 200, 70];
const ERROR: Colour = [255, 110, 110];
const PITCH: usize = LETTER + 4;

pub struct Overlay {
    pub shows_figures: bool,
    pub scene_error: Option<String>,
    /// The last of each script, and when it came, unless it holds until the script is reloaded.
    errors: BTreeMap<String, (ScriptError, Option<Instant>)>,
    messages: VecDeque<(String, Instant)>,
    figures: Vec<String>,
    behind: Option<String>,
    dt: Duration,
    period: Period,
}

struct Period {
    start: Instant,
    frames: u32,
    ticking: Duration,
    drawing: Duration,
}

impl Period {
    fn new() -> Self {
        Self { start: Instant::now(), frames: 0, ticking: Duration::ZERO, drawing: Duration::ZERO }
    }
}

impl Overlay {
    pub fn new(dt: Duration) -> Self {
        Self {
            shows_figures: true,
            scene_error: None,
            errors: BTreeMap::new(),
            messages: VecDeque::new(),
            figures: Vec::new(),
            behind: None,
            dt,
            period: Period::new(),
        }
    }

    pub fn restart(&mut self) {
        *self = Self { shows_figures: self.shows_figures, ..Self::new(self.dt) };
        self.say("the scene starts again");
    }

    /// Tells the terminal too.
    pub fn say(&mut self, message: &str) {
        eprintln!("{message}");
        self.show(message.to_owned());
    }

    fn show(&mut self, message: String) {
        self.messages.push_back((message, Instant::now()));
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }

    pub fn hear(&mut self, News { notices, reloaded, errors }: News) {
        notices.into_iter().for_each(|notice| self.show(notice));
        self.errors.retain(|script, _| !reloaded.contains(script));
        for (error, is_told_once) in errors {
            self.errors.insert(error.script().to_owned(), (error, Some(Instant::now()).filter(|_| !is_told_once)));
        }
    }

    pub fn count_frame(&mut self, ticking: Duration, drawing: Duration, scripts: &mut Scripts) {
        self.period.frames += 1;
        self.period.ticking += ticking;
        self.period.drawing += drawing;
        if self.period.start.elapsed() < PERIOD {
            return;
        }
        let Period { start, frames, ticking, drawing } = std::mem::replace(&mut self.period, Period::new());
        let line = |name: &str, time: Duration| format!("{:6.2} ms {name}", (time / frames).as_secs_f64() * 1e3);
        let (rate, goal) = (f64::from(frames) / start.elapsed().as_secs_f64(), 1.0 / self.dt.as_secs_f64());
        self.figures =
            vec![format!("{rate:6.1} frames a second"), line("drawing", drawing), line("all updates", ticking)];
        self.figures.extend(scripts.take_script_times().iter().map(|(path, time)| line(&format!("  {path}"), *time)));

        let is_behind = rate < goal * 0.95 && goal.is_finite();
        let behind = is_behind.then(|| format!("falling behind: {rate:.0} of {goal:.0} frames a second"));
        if let (Some(warning), None) = (&behind, &self.behind) {
            eprintln!("{warning} ({}, {})", line("updating", ticking).trim(), line("drawing", drawing).trim());
        }
        self.behind = behind;
    }

    pub fn draw(&mut self, world: &World, is_paused: bool, canvas: &mut Canvas) {
        let [width, height] = canvas.size;
        let shared = world.get_resource::<ScriptShared>().into_iter().flat_map(|shared| &shared.0);
        for (nth, (name, value)) in shared.filter(|(name, _)| !name.starts_with('_')).take(12).enumerate() {
            let text = format!("{name} {}", format!("{value:.2}").trim_end_matches('0').trim_end_matches('.'));
            let left = width.saturating_sub(text.chars().count() * 2 * LETTER + 8);
            canvas.text([left, 4 + nth * (PITCH + LETTER)], &text, 2, BRIGHT);
        }

        let mut top = Vec::from_iter(is_paused.then(|| ("paused".to_owned(), WARNING)));
        top.extend(self.behind.iter().map(|warning| (warning.clone(), WARNING)));
        if self.shows_figures {
            let head = ["F1 hide  F2 pause  F5 restart  Esc quit".to_owned(), format!("{:6} entities", world.len())];
            top.extend(head.into_iter().chain(self.figures.iter().cloned()).map(|line| (line, PLAIN)));
        }
        for (nth, (line, colour)) in top.iter().enumerate() {
            canvas.text([4, 4 + nth * PITCH], line, 1, *colour);
        }

        self.messages.retain(|(_, came)| came.elapsed() < LINGER);
        self.errors.retain(|_, (_, came)| is_paused || came.is_none_or(|came| came.elapsed() < LINGER));
        let errors = self.errors.values().map(|(error, _)| error.to_string()).chain(self.scene_error.clone());
        let texts =
            self.messages.iter().map(|(text, _)| (text.clone(), BRIGHT)).chain(errors.map(|text| (text, ERROR)));
        let mut bottom = Vec::new();
        for (text, colour) in texts {
            for line in printable(&text).replace('…', "...").lines() {
                let letters = Vec::from_iter(line.chars());
                let rows = letters.chunks((width.saturating_sub(12) / LETTER).max(1));
                bottom.extend(rows.map(|row| (String::from_iter(row), colour)));
            }
        }
        for (nth, (line, colour)) in (1..=height / 2 / PITCH).zip(bottom.iter().rev()) {
            canvas.text([4, height.saturating_sub(4 + nth * PITCH)], line, 1, *colour);
        }
    }
}
