//! `ecs-script run`.

use crate::error::Result;
use crate::game::{self, Game, Purpose};
use crate::recording::Recording;
use crate::report::Report;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often a watched run writes its files.
const REFRESH: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// How many frames to run
    #[arg(long, value_name = "N", required_unless_present_any = ["watch", "input"])]
    frames: Option<u64>,
    /// Replays what `play --record` wrote, to its end and with its --dt, --seed and --workers unless you give others
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    game: game::Options,
    /// Prints the profiling counters of the whole run
    #[arg(long)]
    metrics: bool,
    /// Runs in real time, reloads scripts as you save them, and rewrites --out, --save and --png every second
    #[arg(long)]
    watch: bool,
}

/// Returns the number of script errors.
pub fn run(options: &Options) -> Result<u64> {
    options.game.check_outputs()?;
    let recording = options.input.as_deref().map(Recording::read).transpose()?;
    let last = recording.as_ref().map(|recording| recording.frames);
    let recording = recording.unwrap_or_default();
    let purpose = if options.watch { Purpose::Watch } else { Purpose::Run };
    let mut game = Game::start(&options.game, options.game.course.or(recording.course), purpose)?;
    let limit = options.frames.or(last.map(|last| last.saturating_sub(game.frame())));

    let mut report = Report::new(limit);
    let mut refreshed = Instant::now();
    let frames = limit.unwrap_or(u64::MAX);
    for _ in 0..frames {
        let started = Instant::now();
        game.tick(&recording.input_of(game.frame() + 1))?;
        report.frame_done(&mut game);
        if options.watch {
            if refreshed.elapsed() >= REFRESH {
                game.write_files(&options.game)?;
                refreshed = Instant::now();
            }
            std::thread::sleep(game.course.dt().saturating_sub(started.elapsed()));
        }
    }
    let (metrics, written) = (game.scripts().take_frame_metrics(), game.finish(&options.game));
    let errors = report.finish(frames, &mut game);
    written?;
    if options.metrics {
        writeln!(std::io::stdout(), "{metrics}")?;
    }
    Ok(errors)
}
