//! The window. It has the main thread to itself, so that it answers at once however slow the frames are.

mod chooser;
mod controls;
mod runner;

use super::Result;
use super::options::{KEYS, Options};
use super::report::{grouped, median};
use super::simulation::Timing;
use controls::Controls;
use minifb::{ScaleMode, Window, WindowOptions};
use particles::canvas::Frame;
use runner::{Runner, Update};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The longest that input waits to be read.
const POLL: Duration = Duration::from_millis(5);
const TITLE_PERIOD: Duration = Duration::from_millis(500);

/// Runs until the window is closed or the frames are up, and returns the last frame shown.
pub fn run(options: &Arc<Options>) -> Result<Frame> {
    let mut window = open(options)?;
    print!("{KEYS}");
    let mut controls = Controls::new(&mut window, options);
    let runner = Runner::start(Arc::clone(options));
    let mut shown = Frame::default();
    let (mut timings, mut titled) = (Vec::new(), Instant::now());
    let name = format!("{} particles", grouped(options.count));

    while window.is_open() && !controls.wants_to_quit {
        let frames_before = timings.len();
        match runner.next_update(POLL)? {
            Some(Update::Finished) => break,
            Some(Update::Frame(frame, timing)) if frame.size.pixels() > 0 => {
                shown = frame;
                window.update_with_buffer(&shown.pixels, shown.size.width as usize, shown.size.height as usize)?;
                timings.push(timing);
            }
            Some(Update::Spawned { percent }) => {
                window.set_title(&format!("{name} | spawning {percent}%"));
                titled = Instant::now();
                window.update();
            }
            _ => window.update(),
        }
        let mut input = runner.input();
        controls.read(&window, &mut input);
        let bouncing = if input.bouncing { " | bouncing" } else { "" };
        drop(input);
        // From one frame to another, or a slow rate would be rounded.
        if titled.elapsed() >= TITLE_PERIOD && timings.len() > frames_before {
            window.set_title(&format!("{name} | {}{bouncing}{}", speed(&timings, titled.elapsed()), controls.notice()));
            (timings, titled) = (Vec::new(), Instant::now());
        }
    }
    Ok(shown)
}

fn open(options: &Options) -> Result<Window> {
    let style = WindowOptions { resize: true, scale_mode: ScaleMode::UpperLeft, ..WindowOptions::default() };
    let mut window = Window::new("particles", options.size.width as usize, options.size.height as usize, style)
        .map_err(|error| format!("there is no display to open a window on ({error}); run with --headless"))?;
    // The loop waits for frames instead.
    window.set_target_fps(0);
    Ok(window)
}

fn speed(timings: &[Timing], period: Duration) -> String {
    let rate = timings.len() as f64 / period.as_secs_f64();
    let (tick, render) = (median(timings, |timing| timing.tick), median(timings, |timing| timing.render));
    format!("{rate:.1} fps | tick {tick} | render {render}")
}
