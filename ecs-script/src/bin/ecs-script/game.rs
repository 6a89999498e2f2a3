//! A scene that is being run, and the options that `run` and `play` share.

use crate::{Result, folder_of, painter, plot};
use ecs::Registry;
use ecs::prelude::*;
use ecs_script::{ScriptInput, ScriptTypes, Scripts, native_motion, run_scripts};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    /// A JSON scene
    pub scene: PathBuf,
    /// The folder that script paths are relative to, and cannot leave [default: the scene's]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    #[command(flatten)]
    pub course: Course,
    /// Writes the scene as it is after the last frame
    #[arg(long, value_name = "SCENE")]
    out: Option<PathBuf>,
    /// Draws the entities as they are after the last frame
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// How long one call of a script may run, in seconds [default: 1]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    time_budget: Option<Duration>,
    /// How much a script may allocate, in MiB [default: 64]
    #[arg(long, value_name = "MIB")]
    memory_budget: Option<usize>,
    /// How many spawns, events and other effects a script may ask for in a frame [default: 100000]
    #[arg(long, value_name = "N")]
    max_effects: Option<usize>,
    /// How many entities the world may grow to by spawns [default: 1000000]
    #[arg(long, value_name = "N")]
    max_entities: Option<usize>,
}

/// The options that decide how a run goes, and so belong in a recording.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Course {
    /// The length of a frame, in seconds [default: 1/60]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    pub dt: Option<Duration>,
    /// The seed of the scripts' random numbers [default: the scene's, or 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Runs scripts in chunks on this many threads [default: 0, which is direct mode]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
}

impl Course {
    pub fn or(self, other: Self) -> Self {
        Self { dt: self.dt.or(other.dt), seed: self.seed.or(other.seed), workers: self.workers.or(other.workers) }
    }

    pub fn dt(self) -> Duration {
        self.dt.unwrap_or(Duration::from_secs_f64(1.0 / 60.0))
    }
}

/// Parses `0.02` or `1/50`.
fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    let seconds = top.trim().parse::<f64>().ok().zip(bottom.trim().parse::<f64>().ok());
    seconds
        .and_then(|(top, bottom)| Duration::try_from_secs_f64(top / bottom).ok())
        .ok_or("expected a number of seconds that is not negative, such as 0.02 or 1/50")
}

/// The keys that are down in a frame, and where the pointer is in the world.
#[derive(Clone, Default, PartialEq)]
pub struct Input {
    pub held: Vec<String>,
    pub pointer: [f32; 2],
}

pub struct Game {
    pub world: World,
    registry: Registry,
    schedule: Schedule,
    dt: Duration,
}

/// A new world with a scene in it.
pub fn load_scene(scene: &Path) -> Result<(Registry, World)> {
    let (mut registry, mut world) = (Registry::new(), World::new());
    ecs_script::register(&mut registry);
    ecs_script::load_scene_file(&registry, &mut world, scene)?;
    Ok((registry, world))
}

impl Game {
    pub fn start(options: &Options, course: Course, hot_reload: bool) -> Result<Self> {
        let (registry, mut world) = load_scene(&options.scene)?;
        let root = options.root.as_deref().unwrap_or(folder_of(&options.scene));
        let mut builder = Scripts::builder(root).workers(course.workers.unwrap_or(0)).hot_reload(hot_reload);
        if let Some(time) = options.time_budget {
            builder = builder.time_budget(time);
        }
        if let Some(mebibytes) = options.memory_budget {
            builder = builder.memory_budget(mebibytes.saturating_mul(1 << 20));
        }
        if let Some(limit) = options.max_effects {
            builder = builder.max_effects(limit);
        }
        if let Some(limit) = options.max_entities {
            builder = builder.max_entities(limit);
        }
        let mut scripts = builder.build()?;
        if let Some(seed) = course.seed {
            scripts.set_scene_seed(seed);
        }
        world.insert_resource(scripts);
        world.init_resource::<ScriptInput>();
        let schedule = Schedule::builder().add(run_scripts).add(native_motion()).build()?;
        Ok(Self { world, registry, schedule, dt: course.dt() })
    }

    pub fn tick(&mut self, input: &Input) -> Result<()> {
        self.world.resource_mut::<ScriptInput>().update(&input.held, input.pointer);
        Ok(self.schedule.tick(&mut self.world, self.dt)?)
    }

    pub fn scripts(&mut self) -> Mut<'_, Scripts> {
        self.world.resource_mut()
    }

    /// Tries both files, so that a failure of one does not lose the other.
    pub fn write_files(&self, options: &Options) -> Result<()> {
        let scene = options.out.as_deref().map(|file| self.write_scene(file));
        if let Some(file) = &options.png {
            let png = if painter::has_looks(&self.world) { painter::png(&self.world) } else { plot::png(&self.world) };
            fs::write(file, png?).map_err(cannot_write(file))?;
        }
        scene.unwrap_or(Ok(()))
    }

    fn write_scene(&self, file: &Path) -> Result<()> {
        if !self.world.contains_resource::<ScriptTypes>() {
            return Ok(self.registry.write_scene_file(&self.world, file)?);
        }
        let text = ecs_script::write_scene(&self.registry, &self.world)?;
        Ok(replace(file, &text).map_err(cannot_write(file))?)
    }
}

pub fn cannot_write(file: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", file.display())
}

/// Leaves either the old file or all of the new one.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let (Ok(old), Ok(target)) = (fs::metadata(file), file.canonicalize()) else { return fs::write(file, text) };
    if !old.is_file() {
        return fs::write(file, text);
    }
    if old.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let draft = target.with_added_extension(format!("{}.tmp", std::process::id()));
    let written = File::create(&draft).and_then(|mut new| {
        new.write_all(text.as_bytes())?;
        new.set_permissions(old.permissions())?;
        new.sync_all()?;
        fs::rename(&draft, &target)
    });
    written.inspect_err(|_| _ = fs::remove_file(&draft))
}

impl Options {
    /// Catches a mistyped output path before a long run, not after it.
    pub fn check_outputs(&self) -> Result<()> {
        for file in self.out.iter().chain(&self.png) {
            let refuse = |cause: &str| Err(format!("cannot write {}: {cause}", file.display()).into());
            if file.is_dir() {
                return refuse("it is a folder");
            }
            if !folder_of(file).is_dir() {
                return refuse(&format!("there is no folder {}", folder_of(file).display()));
            }
        }
        self.png.as_deref().map_or(Ok(()), refuse_other_format)
    }
}

/// A name such as `frame.001` or `out.tmp` promises no format.
fn refuse_other_format(file: &Path) -> Result<()> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.starts_with(char::is_alphabetic) && !matches!(&*extension, "png" | "tmp") {
        return Err(format!("cannot write {}: --png writes only PNG, so end the name in .png", file.display()).into());
    }
    Ok(())
}
