//! Runs the simulation without a window, on few particles and a small picture, and looks at the pixels.

mod arguments;
mod drawing;
mod motion;
mod pictures;

use crate::input::Input;
use crate::options::Options;
use crate::simulation::Simulation;
use particles::canvas::Frame;
use std::time::Duration;

/// One pixel is ten units.
const SMALL: &str = "--size 120x80 --count 40k --threads 1";

fn options(arguments: &str) -> Options {
    Options::parse(format!("{SMALL} {arguments}").split_whitespace()).unwrap().unwrap()
}

/// A simulation that has been laid out, and input that asks for nothing more.
fn laid_out(options: &Options) -> (Simulation, Input) {
    let (mut simulation, mut input) = (Simulation::new(options, |_| {}).unwrap(), options.first_input());
    simulation.step(input.take(), Duration::ZERO).unwrap();
    (simulation, input)
}

fn rgb(frame: &Frame, x: u32, y: u32) -> [u8; 3] {
    let [_, rgb @ ..] = frame.pixels[(y * frame.size.width + x) as usize].to_be_bytes();
    rgb
}

/// The columns and rows of the pixels that are not black.
fn lit(frame: &Frame) -> Vec<(u32, u32)> {
    let pixels = (0..frame.size.height).flat_map(|y| (0..frame.size.width).map(move |x| (x, y)));
    pixels.filter(|&(x, y)| rgb(frame, x, y) != [0; 3]).collect()
}

#[track_caller]
fn assert_near(actual: [u8; 3], expected: [u8; 3]) {
    let is_near = actual.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 8);
    assert!(is_near, "{actual:?} is far from {expected:?}");
}

fn scratch_file(name: &str) -> std::path::PathBuf {
    std::env::temp_dir().join(format!("ecs-particles-{}-{name}", std::process::id()))
}
