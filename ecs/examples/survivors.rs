//! A whole game: 20,000 enemies close in, and time can run backwards.
//!
//! `cargo run --release --example survivors`
//!
//! This is its window. The game itself is in `games/survivors`.

use ecs_inspector::Inspector;
use examples::Canvas;
use lexopt::prelude::*;
use minifb::{Key, KeyRepeat, Window, WindowOptions};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use survivors::session::{ENEMIES, FRAME, Session, keys};
use survivors::view;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: survivors [--frames N] [--headless] [--inspect] [--png FILE] [--record FILE] [--replay FILE]

  --frames N     stop after so many [default: those of the replay, or 600 without a window]
  --headless     open no window
  --inspect      print the address of the inspector; without a window, run in real time until stopped
  --png FILE     save the last frame
  --record FILE  write the keys, a byte for each frame; F9 then loads nothing
  --replay FILE  take the keys from such a file

Arrows or WASD move, R rewinds, F5 saves, F9 loads, Enter starts again and Escape quits.";

const SAVE: &str = "survivors.sav";
const CONTROLS: [(&[Key], u8); 6] = [
    (&[Key::Left, Key::A], keys::LEFT),
    (&[Key::Right, Key::D], keys::RIGHT),
    (&[Key::Up, Key::W], keys::UP),
    (&[Key::Down, Key::S], keys::DOWN),
    (&[Key::Enter], keys::CONFIRM),
    (&[Key::R], keys::REWIND),
];

#[derive(Default)]
struct Options {
    frames: Option<usize>,
    is_headless: bool,
    is_inspected: bool,
    png: Option<PathBuf>,
    record: Option<PathBuf>,
    replay: Option<Vec<u8>>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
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
            Long("replay") => options.replay = Some(read(arguments.value()?.as_ref())?),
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
    Ok(Some(options))
}

fn held_keys(window: &Window) -> u8 {
    CONTROLS.iter().filter(|(any, _)| any.iter().any(|&key| window.is_key_down(key))).map(|(_, bit)| bit).sum()
}

/// Returns what to tell the player, if a key asked for anything.
fn save_or_load(window: &Window, session: &mut Session, may_load: bool) -> Result<Option<&'static str>> {
    if window.is_key_pressed(Key::F5, KeyRepeat::No) {
        session.registry.save_file(&session.world, SAVE)?;
        return Ok(Some("saved"));
    }
    if may_load && window.is_key_pressed(Key::F9, KeyRepeat::No) {
        *session = session.load(&read(SAVE.as_ref())?)?;
        return Ok(Some("loaded"));
    }
    Ok(None)
}

fn play(options: &Options) -> Result {
    let (mut session, mut canvas) = (Session::new(ENEMIES), Canvas::new(view::WIDTH, view::HEIGHT));
    let open = || Window::new("survivors", canvas.width, canvas.height, WindowOptions::default());
    let window = (!options.is_headless).then(open).transpose();
    let mut window = window.map_err(|error| format!("no window ({error}); try --headless"))?;
    window.iter_mut().for_each(|window| window.set_target_fps(60));

    let mut inspector = options.is_inspected.then(|| Inspector::serve(0)).transpose()?;
    inspector.iter().for_each(|inspector| println!("inspector: {}", inspector.url()));

    let usual = if options.is_headless && !options.is_inspected { 600 } else { usize::MAX };
    let (mut recorded, mut notice) = (Vec::new(), String::from("arrows move, R rewinds, F5 saves, F9 loads"));
    let (mut frame, frames) = (0, options.frames.or(options.replay.as_ref().map(Vec::len)).unwrap_or(usual));
    while frame < frames {
        let replayed = options.replay.as_ref().and_then(|keys| keys.get(frame).copied());
        let (held, start) = (replayed.or(window.as_ref().map(held_keys)).unwrap_or(0), Instant::now());
        match &mut inspector {
            Some(it) => {
                session.step_with(held, |schedule, world, registry, dt| it.tick(schedule, world, registry, dt))?
            }
            None => session.step(*recorded.push_mut(held))?,
        }
        frame += usize::from(!inspector.as_ref().is_some_and(Inspector::is_paused));
        let Some(window) = &mut window else {
            if options.is_inspected {
                std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
            }
            continue;
        };
        view::draw(&session.world, &mut canvas.pixels);
        window.update_with_buffer(&canvas.pixels, canvas.width, canvas.height)?;
        match save_or_load(window, &mut session, options.record.is_none()) {
            Ok(done) => notice = done.map_or(notice, String::from),
            Err(error) => notice = error.to_string(),
        }
        window.set_title(&format!("survivors | {} | {notice}", view::status(&session.world)));
        if !window.is_open() || window.is_key_down(Key::Escape) {
            break;
        }
    }
    println!("{}", view::status(&session.world));
    println!("fingerprint {:016x}", session.registry.fingerprint(&session.world)?);
    if let Some(path) = &options.record {
        std::fs::write(path, recorded).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    view::draw(&session.world, &mut canvas.pixels);
    options.png.as_ref().map_or(Ok(()), |path| canvas.save(path))
}

fn main() -> ExitCode {
    let result = options().and_then(|options| options.as_ref().map_or(Ok(()), play));
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
