//! The text over the game: `shared` numbers, what each script costs, messages and errors.
//!
//! A game that has text of its own gets no numbers, and figures only when the player asks, so that they do not cover it.

use crate::plot::opaque;
use crate::report::{News, printable};
use ecs::World;
use ecs_script::draw::Painter;
use ecs_script::{ScriptError, ScriptShared, Scripts, ShapeColor, Text2D};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// Figures are means over this long.
const PERIOD: Duration = Duration::from_secs(1);
/// How long a message stays, and an error after it last came up.
const LINGER: Duration = Duration::from_secs(5);
const MAX_MESSAGES: usize = 5;

const PLAIN: ShapeColor = opaque(0xaa_b4c3);
const BRIGHT: ShapeColor = ShapeColor::WHITE;
const WARNING: ShapeColor = opaque(0xff_c846);
const ERROR: ShapeColor = opaque(0xff_6e6e);

/// The sizes of the font, and the space along the window's edge, in pixels.
const SMALL: f64 = 13.0;
const LARGE: f64 = 22.0;
const MARGIN: f64 = 4.0;

pub struct Overlay {
    /// Whether the player wants to see the figures, if they have said.
    shows_figures: Option<bool>,
    /// Whether the game has had a text since it started.
    has_own_text: bool,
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
            shows_figures: None,
            has_own_text: false,
            scene_error: None,
            errors: BTreeMap::new(),
            messages: VecDeque::new(),
            figures: Vec::new(),
            behind: None,
            dt,
            period: Period::new(),
        }
    }

    fn shows_figures(&self) -> bool {
        self.shows_figures.unwrap_or(!self.has_own_text)
    }

    pub fn toggle_figures(&mut self) {
        self.shows_figures = Some(!self.shows_figures());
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

    pub fn draw(&mut self, world: &World, size: [usize; 2], is_paused: bool, painter: &mut Painter) {
        let ([width, height], [_, pitch]) = (size.map(|side| side as f64), Painter::label_size(0, SMALL));
        self.has_own_text |= world.query::<&Text2D>().iter().next().is_some();
        let shared = world
            .get_resource::<ScriptShared>()
            .filter(|_| !self.has_own_text)
            .into_iter()
            .flat_map(|shared| &shared.0);
        for (nth, (name, value)) in shared.filter(|(name, _)| !name.starts_with('_')).take(12).enumerate() {
            let text = format!("{name} {}", format!("{value:.2}").trim_end_matches('0').trim_end_matches('.'));
            let [length, pitch] = Painter::label_size(text.chars().count(), LARGE);
            painter.label([width - MARGIN - length, MARGIN + nth as f64 * pitch], &text, LARGE, BRIGHT);
        }

        let mut top = Vec::from_iter(is_paused.then(|| ("paused".to_owned(), WARNING)));
        top.extend(self.behind.iter().map(|warning| (warning.clone(), WARNING)));
        if self.shows_figures() {
            let head = ["F1 hide  F2 pause  F5 restart  Esc quit".to_owned(), format!("{:6} entities", world.len())];
            top.extend(head.into_iter().chain(self.figures.iter().cloned()).map(|line| (line, PLAIN)));
        }
        for (nth, (line, colour)) in top.iter().enumerate() {
            painter.label([MARGIN, MARGIN + nth as f64 * pitch], line, SMALL, *colour);
        }

        self.messages.retain(|(_, came)| came.elapsed() < LINGER);
        self.errors.retain(|_, (_, came)| is_paused || came.is_none_or(|came| came.elapsed() < LINGER));
        let errors = self.errors.values().map(|(error, _)| error.to_string()).chain(self.scene_error.clone());
        let texts =
            self.messages.iter().map(|(text, _)| (text.clone(), BRIGHT)).chain(errors.map(|text| (text, ERROR)));
        let fits = |letters: &usize| Painter::label_size(*letters, SMALL)[0] <= width - 2.0 * MARGIN;
        let (mut bottom, columns) = (Vec::new(), (1..).take_while(fits).count().max(1));
        for (text, colour) in texts {
            for line in printable(&text).lines() {
                let letters = Vec::from_iter(line.chars());
                let rows = letters.chunks(columns);
                bottom.extend(rows.map(|row| (String::from_iter(row), colour)));
            }
        }
        for (nth, (line, colour)) in (1..=(height / 2.0 / pitch) as usize).zip(bottom.iter().rev()) {
            painter.label([MARGIN, height - MARGIN - nth as f64 * pitch], line, SMALL, *colour);
        }
    }
}
