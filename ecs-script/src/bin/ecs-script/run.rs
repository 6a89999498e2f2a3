//! `ecs-script run`.

use crate::report::Report;
use crate::{Result, folder_of, plot};
use ecs::Registry;
use ecs::prelude::*;
use ecs_script::{Scripts, native_motion, run_scripts};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How often a watched run writes its files.
const REFRESH: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    /// A JSON scene. Script paths are relative to its folder, and cannot leave it
    scene: PathBuf,
    /// How many frames to run
    #[arg(long, value_name = "N", required_unless_present = "watch")]
    frames: Option<u64>,
    /// The length of a frame, in seconds [default: 1/60]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    dt: Option<Duration>,
    /// The seed of the scripts' random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Runs scripts in chunks on this many threads; 0 is direct mode
    #[arg(long, value_name = "N", default_value_t = 0)]
    workers: usize,
    /// Writes the scene as it is after the last frame
    #[arg(long, value_name = "SCENE")]
    out: Option<PathBuf>,
    /// Draws the entities as they are after the last frame
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Prints the profiling counters of the whole run
    #[arg(long)]
    metrics: bool,
    /// Runs in real time, reloads scripts as you save them, and rewrites --out and --png every second
    #[arg(long)]
    watch: bool,
    /// How long one call of a script may run, in seconds [default: 1]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    time_budget: Option<Duration>,
    /// How much a script may allocate, in MiB [default: 64]
    #[arg(long, value_name = "MIB")]
    memory_budget: Option<usize>,
}

/// Parses `0.02` or `1/50`.
fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    let seconds = top.trim().parse::<f64>().ok().zip(bottom.trim().parse::<f64>().ok());
    seconds
        .and_then(|(top, bottom)| Duration::try_from_secs_f64(top / bottom).ok())
        .ok_or("expected a number of seconds that is not negative, such as 0.02 or 1/50")
}

/// Returns the number of script errors.
pub fn run(options: &Options) -> Result<u64> {
    for file in options.out.iter().chain(&options.png) {
        refuse_unwritable(file)?;
    }
    options.png.as_deref().map_or(Ok(()), refuse_other_format)?;
    let mut registry = Registry::new();
    ecs_script::register(&mut registry);
    let mut world = World::new();
    registry.load_scene_file(&mut world, &options.scene)?;
    world.insert_resource(options.scripts()?);
    let mut schedule = Schedule::builder().add(run_scripts).add(native_motion()).build()?;

    let dt = options.dt.unwrap_or(Duration::from_secs_f64(1.0 / 60.0));
    let mut report = Report::new(options.frames);
    let mut refreshed = Instant::now();
    let frames = options.frames.unwrap_or(u64::MAX);
    for frame in 1..=frames {
        let started = Instant::now();
        schedule.tick(&mut world, dt)?;
        report.frame_done(frame, &mut world.resource_mut::<Scripts>());
        if options.watch {
            if refreshed.elapsed() >= REFRESH {
                options.write_files(&world, &registry)?;
                refreshed = Instant::now();
            }
            std::thread::sleep(dt.saturating_sub(started.elapsed()));
        }
    }
    let errors = report.finish(frames, world.len());
    options.write_files(&world, &registry)?;
    if options.metrics {
        writeln!(std::io::stdout(), "{}", world.resource_mut::<Scripts>().take_frame_metrics())?;
    }
    Ok(errors)
}

impl Options {
    fn scripts(&self) -> Result<Scripts> {
        let mut builder = Scripts::builder(folder_of(&self.scene)).workers(self.workers).hot_reload(self.watch);
        if let Some(time) = self.time_budget {
            builder = builder.time_budget(time);
        }
        if let Some(mebibytes) = self.memory_budget {
            builder = builder.memory_budget(mebibytes.saturating_mul(1 << 20));
        }
        let mut scripts = builder.build()?;
        scripts.set_scene_seed(self.seed);
        Ok(scripts)
    }

    /// Tries both files, so that a failure of one does not lose the other.
    fn write_files(&self, world: &World, registry: &Registry) -> Result<()> {
        let scene = self.out.as_ref().map(|file| registry.write_scene_file(world, file));
        if let Some(file) = &self.png {
            let written = std::fs::write(file, plot::png(world)?);
            written.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        }
        Ok(scene.unwrap_or(Ok(()))?)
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

/// Catches a mistyped output path before a long run, not after it.
fn refuse_unwritable(file: &Path) -> Result<()> {
    if file.is_dir() {
        return Err(format!("cannot write {}: it is a folder", file.display()).into());
    }
    if !folder_of(file).is_dir() {
        return Err(format!("cannot write {}: there is no folder {}", file.display(), folder_of(file).display()).into());
    }
    Ok(())
}
