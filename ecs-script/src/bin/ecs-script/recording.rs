//! A player's input as a file: a JSON object on each line, which holds from its `frame` on.

use crate::error::Result;
use crate::game::{Course, Input, cannot_write};
use ecs_script::ScriptInput;
use jsonc_parser::{JsonValue, ParseOptions, parse_to_value};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;

/// A recording that is cut off lacks at most so many frames.
const HEARTBEAT: u64 = 30;

pub struct Recording {
    pub course: Course,
    /// The last that it names.
    pub frames: u64,
    /// By frame, from 0.
    changes: Vec<(u64, Input)>,
}

impl Default for Recording {
    fn default() -> Self {
        Self { course: Course::default(), frames: 0, changes: vec![(0, Input::default())] }
    }
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        (File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if text.len() as u64 > MAX_BYTES {
            return Err(format!("{}: the recording is over the limit of 256 MiB", path.display()).into());
        }
        if text.trim().is_empty() {
            return Err(format!("{}: the recording is empty", path.display()).into());
        }
        let mut recording = Self::default();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            recording.add(line).map_err(|cause| format!("{}:{number}: {cause}", path.display()))?;
        }
        Ok(recording)
    }

    fn add(&mut self, line: &str) -> Result<()> {
        const FORM: &str = r#"each line must be an object such as {"frame": 9, "held": ["left"]}"#;
        const KEYS: &str = "a list of keys' names in quotes";
        let object = match parse_to_value(line, &ParseOptions::default()) {
            Ok(Some(JsonValue::Object(object))) => object,
            Ok(None) => return Ok(()),
            Ok(Some(_)) => return Err(FORM.into()),
            Err(error) => return Err(format!("{}; {FORM}", error.kind()).into()),
        };
        let (_, last) = self.changes.last().expect("there is one for frame 0");
        let (mut input, mut frame) = (Input { taps: Vec::new(), ..last.clone() }, None);
        let mut entries = Vec::from_iter(object);
        entries.sort_by_key(|(key, _)| (key != "version", key.to_string()));
        for (key, value) in entries {
            let wrong = |expected: &str| format!("`{key}` must be {expected}");
            match &*key {
                "version" if number(&value) == Some(VERSION) => {}
                "version" if number(&value) > Some(VERSION) => {
                    return Err(wrong("1; a file with a higher one is from a later release").into());
                }
                "version" => return Err(wrong("the number 1, without quotes").into()),
                "dt" => {
                    let dt = number(&value).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                    self.course.dt = Some(dt.ok_or_else(|| wrong("a number of seconds"))?);
                }
                "seed" => self.course.seed = Some(number(&value).ok_or_else(|| wrong("a whole number"))?),
                "workers" => self.course.workers = Some(number(&value).ok_or_else(|| wrong("a whole number"))?),
                "frame" => {
                    let later = number(&value).filter(|&frame| frame >= self.frames);
                    frame = Some(later.ok_or_else(|| wrong(&format!("a whole number, {} or more", self.frames)))?);
                }
                "held" => input.held = keys(&value).ok_or_else(|| wrong(KEYS))??,
                "taps" => input.taps = keys(&value).ok_or_else(|| wrong(KEYS))??,
                "pointer" => {
                    let place = list(&value, |along| number(along).filter(|along: &f32| along.is_finite()));
                    input.pointer = place.and_then(|place| place.try_into().ok()).ok_or_else(|| wrong("[x, y]"))?;
                }
                _ => return Err(format!("unknown key `{key}`; {FORM}").into()),
            }
        }
        if !input.taps.is_empty() || (&input.held, input.pointer) != (&last.held, last.pointer) {
            let frame = frame.ok_or("the line has no `frame`")?;
            // A later line for the same frame takes the place of an earlier one, but for its taps.
            input.taps.extend(self.input_of(frame).taps);
            self.changes.push((frame, input));
        }
        self.frames = frame.unwrap_or(self.frames);
        Ok(())
    }

    pub fn input_of(&self, frame: u64) -> Input {
        let (from, input) = &self.changes[self.changes.partition_point(|(from, _)| *from <= frame) - 1];
        Input { taps: if *from == frame { input.taps.clone() } else { Vec::new() }, ..input.clone() }
    }
}

/// A list of names, unless it is something else, or the complaint about one that is no key.
fn keys(value: &JsonValue<'_>) -> Option<Result<Vec<String>>> {
    let names = list(value, |key| if let JsonValue::String(key) = key { Some(key.to_lowercase()) } else { None })?;
    Some(names.iter().try_for_each(|name| ScriptInput::check_key(name)).map(|()| names).map_err(Into::into))
}

fn number<T: FromStr>(value: &JsonValue<'_>) -> Option<T> {
    if let JsonValue::Number(text) = value { text.strip_suffix(".0").unwrap_or(text).parse().ok() } else { None }
}

fn list<T>(value: &JsonValue<'_>, item: impl Fn(&JsonValue<'_>) -> Option<T>) -> Option<Vec<T>> {
    if let JsonValue::Array(items) = value { items.iter().map(item).collect() } else { None }
}

/// Writes each line at once, so that a game that is killed leaves a recording.
pub struct Recorder {
    path: PathBuf,
    file: File,
    last: Input,
}

impl Recorder {
    pub fn create(path: &Path, course: Course) -> Result<Self> {
        let file = File::create(path).map_err(cannot_write(path))?;
        let mut recorder = Self { path: path.to_owned(), file, last: Input::default() };
        let seed = course.seed.map_or(String::new(), |seed| format!(r#", "seed": {seed}"#));
        let (dt, workers) = (course.dt().as_secs_f64(), course.workers.unwrap_or(0));
        recorder.write(&format!(r#""version": {VERSION}, "dt": {dt:?}, "workers": {workers}{seed}"#))?;
        Ok(recorder)
    }

    pub fn note(&mut self, frame: u64, input: &Input) -> Result<()> {
        if *input != self.last || !input.taps.is_empty() {
            self.last.clone_from(input);
            let Input { held, taps, pointer } = input;
            let taps = if taps.is_empty() { String::new() } else { format!(r#", "taps": {taps:?}"#) };
            self.write(&format!(r#""frame": {frame}, "held": {held:?}{taps}, "pointer": {pointer:?}"#))
        } else if frame.is_multiple_of(HEARTBEAT) {
            self.reach(frame)
        } else {
            Ok(())
        }
    }

    /// Notes that the game has got this far.
    pub fn reach(&mut self, frame: u64) -> Result<()> {
        self.write(&format!(r#""frame": {frame}"#))
    }

    fn write(&mut self, entries: &str) -> Result<()> {
        Ok(self.file.write_all(format!("{{{entries}}}\n").as_bytes()).map_err(cannot_write(&self.path))?)
    }
}
