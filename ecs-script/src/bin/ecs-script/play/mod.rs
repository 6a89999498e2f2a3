//! `ecs-script play`.

mod controls;
mod overlay;
#[cfg_attr(not(all(unix, not(target_os = "macos"))), path = "no_x11.rs")]
mod x11;

use crate::error::Result;
use crate::game::{self, Game, Purpose};
use crate::picture::{self, SIZE};
use crate::recording::Recorder;
use crate::report::{Report, printable};
use controls::{Command, Controls};
use ecs_inspector::Inspector;
use ecs_script::draw::View;
use minifb::{ScaleMode, Window, WindowOptions};
use overlay::Overlay;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// After a longer hitch the game goes on from there, and does not hurry to make up for it.
const MAX_LAG: Duration = Duration::from_millis(100);

/// The share of the way that the view goes in a frame, when it follows the crowd.
const EASING: f64 = 0.05;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Closes the window after this many frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Writes the input since the last restart, for `run --input`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Prints the address of a page that looks inside the game, and can rewind and edit it
    #[arg(long, conflicts_with = "record")]
    inspect: bool,
    #[command(flatten)]
    game: game::Options,
}

/// The game since it was last started.
struct Round {
    game: Game,
    /// How many it has run.
    frames: u64,
    recorder: Option<Recorder>,
    report: Report,
    /// `None` until the first frame has been drawn.
    view: Option<View>,
}

impl Round {
    fn new(game: Game, options: &Options) -> Result<Self> {
        let recorder = options.record.as_deref().map(|file| Recorder::create(file, game.course)).transpose()?;
        Ok(Self { game, frames: 0, recorder, report: Report::without_progress(), view: None })
    }

    fn tick(&mut self, input: &game::Input, inspector: Option<&mut Inspector>, overlay: &mut Overlay) -> Result<()> {
        let frame = self.game.frame() + 1;
        if let Some(recorder) = &mut self.recorder {
            recorder.note(frame, input)?;
        }
        match inspector {
            Some(inspector) => self.game.tick_inspected(input, inspector)?,
            None => self.game.tick(input)?,
        }
        if self.game.frame() != frame {
            return Ok(());
        }
        self.frames += 1;
        let news = self.report.frame_done(&mut self.game);
        if self.recorder.is_some() && !news.reloaded.is_empty() {
            overlay.say("a script has changed, so the recording will not replay alike; F5 starts both again");
        }
        overlay.hear(news);
        Ok(())
    }

    fn aim(&mut self, size: [usize; 2]) -> View {
        let world = &self.game.world;
        let view = View::of_camera(world, size).unwrap_or_else(|| {
            let goal = View::around_crowd(world, size);
            let Some(View { centre, scale, .. }) = self.view else { return goal };
            let centre = [0, 1].map(|axis| centre[axis] + (goal.centre[axis] - centre[axis]) * EASING);
            View { size, centre, scale: scale * (goal.scale / scale).powf(EASING) }
        });
        *self.view.insert(view)
    }
}

/// Returns the number of script errors since the last restart.
pub fn play(options: &Options) -> Result<u64> {
    options.game.check_outputs()?;
    let (scene, course) = (&options.game.scene, options.game.course);
    if options.record.as_deref().is_some_and(|file| game::is_same_file(file, scene)) {
        return Err("--record would overwrite the scene".into());
    }
    let mut saved = stamp(scene);
    let game = Game::start(&options.game, course, Purpose::Play)?;
    let mut window = open(scene)?;
    let mut round = Round::new(game, options)?;
    let mut inspector = options.inspect.then(|| Inspector::serve(0)).transpose()?;
    inspector.iter().for_each(|inspector| println!("inspector: {}", inspector.url()));
    let (mut controls, mut overlay) = (Controls::new(&mut window), Overlay::new(round.game.course.dt()));
    let (mut due, mut zoom, mut is_paused) = (Instant::now(), 1.0, false);
    let zoomed = |view: View, zoom: f64| View { scale: view.scale * zoom, ..view };

    'frames: while window.is_open() && options.frames.is_none_or(|last| round.frames < last) {
        let started = Instant::now();
        let (input, commands) = controls.read(&mut window, round.view.map(|view| zoomed(view, zoom)));
        let mut restarts = std::mem::replace(&mut saved, stamp(scene)) != saved;
        for command in commands {
            match command {
                Command::Quit => break 'frames,
                Command::Restart => restarts = true,
                Command::Pause => match &mut inspector {
                    // The page is answered only in ticks, so this pause must be the inspector's own.
                    Some(inspector) => inspector.set_paused(!inspector.is_paused()),
                    None => is_paused = !is_paused,
                },
                Command::Figures => overlay.toggle_figures(),
                Command::Zoom(factor) => zoom = (zoom * factor).clamp(1e-3, 1e3),
            }
        }
        if restarts {
            match Game::start(&options.game, course, Purpose::Play) {
                Ok(game) => {
                    round = Round::new(game, options)?;
                    overlay.restart();
                }
                Err(error) => {
                    eprintln!("error: {}", printable(&error.to_string()));
                    overlay.scene_error = Some(format!("{error}; the last good scene runs on"));
                }
            }
        }
        if !is_paused {
            round.tick(&input, inspector.as_mut(), &mut overlay)?;
        }
        let ticked = Instant::now();

        let size = <[usize; 2]>::from(window.get_size()).map(|side| side.clamp(1, 1 << 14));
        let view = zoomed(round.aim(size), zoom);
        let Game { world, painter, .. } = &mut round.game;
        picture::paint(world, &view, painter);
        overlay.draw(world, size, is_paused || inspector.as_ref().is_some_and(Inspector::is_paused), painter);
        window.update_with_buffer(painter.pixels(), size[0], size[1])?;
        controls.collect(&mut window);
        overlay.count_frame(ticked - started, ticked.elapsed(), &mut round.game.scripts());

        let now = Instant::now();
        due = if now > due + MAX_LAG { now } else { due } + round.game.course.dt();
        controls.wait_until(due, &mut window);
    }
    let Round { mut game, frames, recorder, report, .. } = round;
    let recorded = recorder.map_or(Ok(()), |mut recorder| recorder.reach(game.frame()));
    let written = game.finish(&options.game);
    let errors = report.finish(frames, &mut game);
    written.and(recorded).map(|()| errors)
}

/// `None` while an editor is replacing the file.
fn stamp(file: &Path) -> Option<(SystemTime, u64)> {
    std::fs::metadata(file).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

fn open(scene: &Path) -> Result<Window> {
    let style = WindowOptions { resize: true, scale_mode: ScaleMode::UpperLeft, ..WindowOptions::default() };
    let title = format!("{} - ecs-script", scene.file_name().unwrap_or_default().display());
    let mut window = Window::new(&title, SIZE[0], SIZE[1], style)
        .map_err(|error| format!("there is no display to open a window on ({error}); use `ecs-script run`"))?;
    // The loop keeps the time itself.
    window.set_target_fps(0);
    Ok(window)
}
