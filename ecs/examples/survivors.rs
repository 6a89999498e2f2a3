//! A whole game: last a minute against the horde, and turn back time when that fails.
//!
//! `cargo run --release --example survivors`
//!
//! This is its window. The game itself is in `games/survivors`.

use ecs_inspector::Inspector;
use examples::Canvas;
use lexopt::prelude::*;
use minifb::{InputCallback, Key, Window, WindowOptions};
use std::cell::RefCell;
use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;
use survivors::keys::{self, Recording, Rules};
use survivors::play::Play;
use survivors::session::{FRAME, Session};
use survivors::view::{self, Controls};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: survivors [--frames N] [--headless] [--inspect] [--png FILE] [--record FILE] [--replay FILE] [--stress]

  --frames N     stop after so many [default: those of the replay, or 600 without a window]
  --headless     open no window
  --inspect      print the address of the inspector; without a window, run in real time until stopped
  --png FILE     save the last frame
  --record FILE  write the keys, a byte for each frame; F9 then loads nothing
  --replay FILE  take the keys from such a file, and the rules too
  --stress       play the benchmark's rules: 20,000 enemies, without an end

Arrows or WASD move, R rewinds, T raises the horde tenfold, P pauses and Enter starts again.
F5 saves, F9 loads and Escape quits.";

const SAVE: &str = "survivors.sav";
const CONTROLS: [(&[Key], u8); 8] = [
    (&[Key::Left, Key::A], keys::LEFT),
    (&[Key::Right, Key::D], keys::RIGHT),
    (&[Key::Up, Key::W], keys::UP),
    (&[Key::Down, Key::S], keys::DOWN),
    (&[Key::Enter, Key::Space], keys::CONFIRM),
    (&[Key::R], keys::REWIND),
    (&[Key::T], keys::TENFOLD),
    (&[Key::P], keys::PAUSE),
];

#[derive(Default)]
struct Options {
    frames: Option<usize>,
    is_headless: bool,
    is_inspected: bool,
    is_stress: bool,
    png: Option<PathBuf>,
    record: Option<PathBuf>,
    replay: Option<Recording>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

fn read_recording(path: &Path) -> Result<Recording> {
    Ok(Recording::from_bytes(&read(path)?).map_err(|error| format!("cannot replay {}: {error}", path.display()))?)
}

/// `None` if only help was asked for.
fn options() -> Result<Option<Options>> {
    let (mut options, mut arguments) = (Options::default(), lexopt::Parser::from_env());
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("frames") => options.frames = Some(arguments.value()?.parse()?),
            Long("headless") => options.is_headless = true,
            Long("inspect") => options.is_inspected = true,
            Long("png") => options.png = Some(examples::png_path(arguments.value()?)?),
            Long("record") => options.record = Some(arguments.value()?.into()),
            Long("replay") => options.replay = Some(read_recording(arguments.value()?.as_ref())?),
            Long("stress") => options.is_stress = true,
            Short('h') | Long("help") => {
                println!("{USAGE}");
                return Ok(None);
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    if options.is_inspected && options.record.is_some() {
        return Err("--record cannot be used with --inspect, as it would miss the inspector's rewinds and edits".into());
    }
    if options.is_stress && options.replay.as_ref().is_some_and(|replay| replay.rules != Rules::Stress) {
        return Err("--stress cannot be used with these keys, which were not recorded in that mode".into());
    }
    Ok(Some(options))
}

/// Hears each key as it moves. Asking the window once in a frame would miss a press that is shorter.
#[derive(Clone, Default)]
struct Keyboard {
    down: Rc<RefCell<HashSet<Key>>>,
    /// Since the last frame.
    pressed: Rc<RefCell<HashSet<Key>>>,
}

impl InputCallback for Keyboard {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        if !is_down {
            self.down.borrow_mut().remove(&key);
        } else if self.down.borrow_mut().insert(key) {
            self.pressed.borrow_mut().insert(key);
        }
    }
}

struct Display {
    window: Window,
    keyboard: Keyboard,
    had_focus: bool,
}

impl Display {
    fn open(canvas: &Canvas) -> Result<Self> {
        let options = WindowOptions { resize: true, ..WindowOptions::default() };
        let window = Window::new("survivors | F5 saves, F9 loads", canvas.width, canvas.height, options);
        let mut window = window.map_err(|error| format!("no window ({error}); try --headless"))?;
        let keyboard = Keyboard::default();
        window.set_input_callback(Box::new(keyboard.clone()));
        window.set_target_fps(60);
        Ok(Self { window, keyboard, had_focus: false })
    }

    /// Shows a frame. Returns the keys for the next one, or `None` to quit.
    fn show(&mut self, play: &mut Play, canvas: &mut Canvas, may_load: bool) -> Result<Option<u8>> {
        let (width, height) = self.window.get_size();
        if (width, height) != (canvas.width, canvas.height) && width * height > 0 {
            *canvas = Canvas::new(width, height);
        }
        view::draw(play, Controls::Keyboard, &mut canvas.pixels, canvas.width);
        self.window.update_with_buffer(&canvas.pixels, canvas.width, canvas.height)?;

        if std::mem::replace(&mut self.had_focus, self.window.is_active()) && !self.had_focus {
            // The window will not hear when these keys are let go.
            self.keyboard.down.take();
            play.pause();
        }
        let pressed = self.keyboard.pressed.take();
        let notice = save_or_load(&pressed, play, may_load).unwrap_or_else(|error| Some(error.to_string()));
        notice.inspect(|notice| self.window.set_title(&format!("survivors | {notice}")));

        let is_held = |key| pressed.contains(key) || self.keyboard.down.borrow().contains(key);
        let held = CONTROLS.iter().filter(|(any, _)| any.iter().any(is_held)).map(|(_, bit)| bit).sum();
        Ok((self.window.is_open() && !pressed.contains(&Key::Escape)).then_some(held))
    }
}

/// Returns what to tell the player, if a key asked for anything.
fn save_or_load(pressed: &HashSet<Key>, play: &mut Play, may_load: bool) -> Result<Option<String>> {
    if pressed.contains(&Key::F5) {
        play.session.registry.save_file(&play.session.world, SAVE)?;
        return Ok(Some(format!("saved {SAVE}")));
    }
    if may_load && pressed.contains(&Key::F9) {
        play.session = play.session.load(&read(SAVE.as_ref())?)?;
        play.pause();
        return Ok(Some(format!("loaded {SAVE}")));
    }
    Ok(None)
}

fn play(options: &Options) -> Result {
    let chosen = if options.is_stress { Rules::Stress } else { Rules::Night };
    let rules = options.replay.as_ref().map_or(chosen, |replay| replay.rules);
    let replay = options.replay.as_ref().map(|replay| &replay.frames);
    let may_wait = !options.is_headless && !options.is_inspected && replay.is_none();
    let (mut play, mut canvas) = (Play::new(Session::new(rules), may_wait), Canvas::new(1280, 720));
    let mut display = (!options.is_headless).then(|| Display::open(&canvas)).transpose()?;

    let mut inspector = options.is_inspected.then(|| Inspector::serve(0)).transpose()?;
    inspector.iter().for_each(|inspector| println!("inspector: {}", inspector.url()));

    let usual = if options.is_headless && !options.is_inspected { 600 } else { usize::MAX };
    let (mut frame, frames) = (0, options.frames.or(replay.map(Vec::len)).unwrap_or(usual));
    let (mut recording, mut held) = (Recording { rules, frames: Vec::new() }, 0);
    while frame < frames {
        let start = Instant::now();
        let replayed = replay.and_then(|keys| keys.get(frame)).map(|&held| play.admit_recorded(held));
        if let Some(played) = replayed.or_else(|| play.admit(held)) {
            let session = &mut play.session;
            match &mut inspector {
                Some(it) => {
                    session.step_with(played, |schedule, world, names, dt| it.tick(schedule, world, names, dt))?
                }
                None => session.step(*recording.frames.push_mut(played))?,
            }
            play.note_step_time(start.elapsed());
            frame += usize::from(!inspector.as_ref().is_some_and(Inspector::is_paused));
        }
        if let Some(display) = &mut display {
            let Some(next) = display.show(&mut play, &mut canvas, options.record.is_none())? else { break };
            held = next;
        } else if options.is_inspected {
            std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
        }
    }
    println!("{}", view::status(&play));
    println!("fingerprint {:016x}", play.session.registry.fingerprint(&play.session.world)?);
    if let Some(path) = &options.record {
        let written = std::fs::write(path, recording.to_bytes());
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    view::draw(&play, Controls::Keyboard, &mut canvas.pixels, canvas.width);
    options.png.as_ref().map_or(Ok(()), |path| canvas.save(path))
}

fn main() -> ExitCode {
    let result = options().and_then(|options| options.as_ref().map_or(Ok(()), play));
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
