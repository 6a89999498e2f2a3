//! A scene that is being run, and the options that `run` and `play` share.

use crate::error::Result;
use crate::picture;
use crate::slots::Slots;
use ecs::prelude::*;
use ecs::{Prefabs, Registry, Seed};
use ecs_inspector::Inspector;
use ecs_script::draw::Painter;
use ecs_script::{ScriptInput, ScriptRequest, Scripts, ScriptsBuilder, Sprite2D, native_motion, run_scripts};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How a save begins, and no text does.
const SAVE_MAGIC: [u8; 4] = *b"\x89ECS";

#[derive(clap::Args)]
pub struct Options {
    /// A JSON scene, or a file from --save
    pub scene: PathBuf,
    /// The folder that script paths are relative to, and cannot leave [default: the scene's]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    #[command(flatten)]
    pub course: Course,
    /// Writes the scene as it is after the last frame
    #[arg(long, value_name = "SCENE")]
    out: Option<PathBuf>,
    /// Writes a save after the last frame, from which `run` and `play` go on exactly
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The folder of `ctx.save` and `ctx.load`; `run` writes there only if it is given [default: `saves` in the root]
    #[arg(long, value_name = "FOLDER")]
    saves: Option<PathBuf>,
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
    /// The length of a frame, in seconds [default: the save's, or 1/60]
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
    /// One for each press and release that `held` does not show.
    pub taps: Vec<String>,
    pub pointer: [f32; 2],
}

pub struct Game {
    pub world: World,
    registry: Registry,
    schedule: Schedule,
    /// With the `dt` that it goes by.
    pub course: Course,
    pub painter: Painter,
    slots: Slots,
    /// How far `ctx.load` has set the world's count of frames back, as a wrapping difference.
    frames_undone: u64,
    /// What has come of saves, loads and pictures since they were last taken, and whether each is an error.
    messages: Vec<(String, bool)>,
}

/// How a game is run.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Play,
    Watch,
    Run,
}

fn is_save(file: &Path) -> bool {
    let mut start = [0; SAVE_MAGIC.len()];
    // Reading from a pipe would take the bytes away from the scene.
    file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == SAVE_MAGIC
}

/// A new world with a scene in it, or that of a save.
pub fn load(file: &Path) -> Result<(Registry, World)> {
    let (mut registry, mut world) = (Registry::new(), World::new());
    ecs_script::register(&mut registry);
    if is_save(file) {
        world = registry.load_file(file)?;
    } else {
        registry.load_scene_file(&mut world, file)?;
    }
    Ok((registry, world))
}

/// The scripts of a game whose keys are those of `play`.
pub fn scripts_under(root: &Path) -> ScriptsBuilder {
    Scripts::builder(root).keys(ScriptInput::KEYS)
}

/// Refuses a scene whose entities or prefabs name a picture that cannot be used.
pub fn check_pictures(scene: &Path, world: &World, scripts: &Scripts) -> Result<()> {
    let (prefabs, mut samples) = (world.get_resource::<Prefabs>().cloned().unwrap_or_default(), World::new());
    for name in prefabs.names() {
        samples.spawn_prefab(prefabs.get(name)?, ());
    }
    for world in [world, &samples] {
        for Sprite2D { image, .. } in world.query::<&Sprite2D>().iter() {
            scripts.check_picture(image).map_err(|problem| {
                let text = scene.is_file().then(|| fs::read_to_string(scene).ok()).flatten().unwrap_or_default();
                let line = text.lines().position(|line| line.contains(&format!("{image:?}")));
                format!("{}{}: {problem}", scene.display(), line.map_or(String::new(), |at| format!(":{}", at + 1)))
            })?;
        }
    }
    Ok(())
}

fn schedule() -> Result<Schedule> {
    Ok(Schedule::builder().add(run_scripts).add(native_motion()).build()?)
}

impl Game {
    pub fn start(options: &Options, mut course: Course, purpose: Purpose) -> Result<Self> {
        let (registry, mut world) = load(&options.scene)?;
        course.dt = course.dt.or(world.get_resource::<Time>().filter(|time| time.frame() > 0).map(Time::delta));
        let root = options.root.as_deref().unwrap_or(folder_of(&options.scene));
        let mut builder = scripts_under(root).workers(course.workers.unwrap_or(0)).hot_reload(purpose != Purpose::Run);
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
        let scripts = builder.build()?;
        check_pictures(&options.scene, &world, &scripts)?;
        world.insert_resource(scripts);
        if let Some(seed) = course.seed {
            world.insert_resource(Seed(seed));
        }
        world.init_resource::<ScriptInput>();
        let folder = options.saves.clone().unwrap_or_else(|| root.join("saves"));
        let slots = Slots::new(folder, purpose == Purpose::Play || options.saves.is_some());
        let (schedule, painter) = (schedule()?, Painter::new(root));
        Ok(Self { world, registry, schedule, course, painter, slots, frames_undone: 0, messages: Vec::new() })
    }

    /// The number of the last frame, as a recording counts them. In a save it is past 0 from the start, and `ctx.load` does
    /// not change it.
    pub fn frame(&self) -> u64 {
        self.world.get_resource().map_or(0, Time::frame).wrapping_add(self.frames_undone)
    }

    pub fn tick(&mut self, input: &Input) -> Result<()> {
        self.take_input(input);
        self.schedule.tick(&mut self.world, self.course.dt())?;
        self.answer_requests();
        Ok(())
    }

    /// The same, unless the inspector has paused the game.
    pub fn tick_inspected(&mut self, input: &Input, inspector: &mut Inspector) -> Result<()> {
        self.take_input(input);
        inspector.tick(&mut self.schedule, &mut self.world, &self.registry, self.course.dt())?;
        self.answer_requests();
        Ok(())
    }

    fn take_input(&mut self, input: &Input) {
        let mut keys = self.world.resource_mut::<ScriptInput>();
        keys.update(&input.held, input.pointer);
        input.taps.iter().for_each(|key| keys.tap(key));
    }

    /// Saves and loads as the scripts have asked in this tick.
    fn answer_requests(&mut self) {
        for request in self.scripts().take_requests() {
            let (verb, name, outcome) = match &request {
                ScriptRequest::Save(name) => ("save", name, self.save(name)),
                ScriptRequest::Load(name) => ("load", name, self.load(name)),
                _ => continue,
            };
            let failure = |error| (format!("cannot {verb} `{name}`: {error}"), true);
            self.messages.push(outcome.map_or_else(failure, |message| (message, false)));
        }
    }

    fn save(&mut self, name: &str) -> Result<String> {
        self.slots.save(name, &self.registry, &self.world).map(|()| format!("saved `{name}`"))
    }

    /// The scripts and the keys that are down stay as they are.
    fn load(&mut self, name: &str) -> Result<String> {
        let Some(mut world) = self.slots.load(name, &self.registry)? else {
            return Ok(format!("there is no save `{name}` yet"));
        };
        self.schedule = schedule()?;
        world.insert_resource(self.world.remove_resource::<Scripts>().expect("a game has scripts"));
        world.insert_resource(self.world.remove_resource::<ScriptInput>().unwrap_or_default());
        self.frames_undone = self.frame().wrapping_sub(world.get_resource().map_or(0, Time::frame));
        self.world = world;
        Ok(format!("loaded `{name}`"))
    }

    /// What has come of saves, loads and pictures since the last call, and whether each is an error.
    pub fn take_messages(&mut self) -> Vec<(String, bool)> {
        self.messages.extend(self.painter.take_errors().into_iter().map(|problem| (problem, true)));
        std::mem::take(&mut self.messages)
    }

    pub fn scripts(&mut self) -> Mut<'_, Scripts> {
        self.world.resource_mut()
    }

    /// Ends the game with its files. If it is saved, scripts that would not go on from there get an error.
    pub fn finish(&mut self, options: &Options) -> Result<()> {
        let written = self.write_files(options);
        if options.save.is_some() {
            self.world.resource_scope::<Scripts, _>(|world, scripts| scripts.check_globals(world));
        }
        written
    }

    /// Tries all files, so that a failure of one does not lose the others.
    pub fn write_files(&mut self, options: &Options) -> Result<()> {
        let save = options.save.as_deref().map(|file| self.registry.save_file(&self.world, file));
        // The keys that are down belong to this run, and not to a scene.
        let input = self.world.remove_resource::<ScriptInput>().unwrap_or_default();
        let scene = options.out.as_deref().map(|file| self.registry.write_scene_file(&self.world, file));
        self.world.insert_resource(input);
        if let Some(file) = &options.png {
            fs::write(file, picture::png(&self.world, &mut self.painter)?).map_err(cannot_write(file))?;
        }
        save.transpose()?;
        scene.transpose()?;
        Ok(())
    }
}

pub fn cannot_write(file: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", file.display())
}

impl Options {
    /// Catches a mistyped output path before a long run, not after it.
    pub fn check_outputs(&self) -> Result<()> {
        for file in self.out.iter().chain(&self.save).chain(&self.png) {
            let refuse = |cause: &str| Err(format!("cannot write {}: {cause}", file.display()).into());
            if file.is_dir() {
                return refuse("it is a folder");
            }
            if !folder_of(file).is_dir() {
                return refuse(&format!("there is no folder {}", folder_of(file).display()));
            }
        }
        let (other_kind, refusal) = match is_save(&self.scene) {
            true => (&self.out, "--out would overwrite the save with a scene"),
            false => (&self.save, "--save would overwrite the scene with a save"),
        };
        if other_kind.as_deref().is_some_and(|file| is_same_file(file, &self.scene)) {
            return Err(refusal.into());
        }
        if self.out.as_deref().zip(self.save.as_deref()).is_some_and(|(out, save)| is_same_file(out, save)) {
            return Err("--out would overwrite the file of --save".into());
        }
        self.png.as_deref().map_or(Ok(()), refuse_other_format)
    }
}

/// Whether two paths name one file, which need not exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let beside = |file: &Path| Some(folder_of(file).canonicalize().ok()?.join(file.file_name()?));
    let [a, b] = [a, b].map(|file| file.canonicalize().ok().or_else(|| beside(file)));
    a.is_some() && a == b
}

/// A name such as `frame.001` or `out.tmp` promises no format.
fn refuse_other_format(file: &Path) -> Result<()> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.starts_with(char::is_alphabetic) && !matches!(&*extension, "png" | "tmp") {
        return Err(format!("cannot write {}: --png writes only PNG, so end the name in .png", file.display()).into());
    }
    Ok(())
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}
