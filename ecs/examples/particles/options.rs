//! The command line.

use super::Result;
use super::input::Input;
use super::layout::Layout;
use super::picture::Picture;
use super::report::grouped;
use lexopt::prelude::*;
use particles::camera::Size;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

pub const USAGE: &str = "\
Simulates particles on the CPU, each one an entity.

Usage: cargo run --release --example particles -- [OPTIONS]

Options:
  --count N       particles, such as 20m, 500k or 20_000_000 [default: 5m]
  --layout NAME   wheel, disc, points or picture [default: wheel, or picture with --image]
  --image FILE    a PNG or JPEG for the picture layout
  --density       start in the density view
  --bounce        start with bouncing on
  --size WxH      of the window or the PNG [default: 1200x800]
  --threads N     [default: one per core]
  --headless      open no window; a scripted pointer pulls, and the median times are printed
  --frames N      stop after so many frames [default with --headless: 120]
  --png FILE      save the last frame
  -h, --help      print this
";

pub const KEYS: &str = "\
Keys:
  left button           pull the particles to the pointer
  right button, WASD    pan
  wheel                 zoom
  R                     reset pan and zoom
  space                 slow the particles down
  B                     bounce at the edges, or not
  V                     switch between the colour and density views
  1, 2, 3, 4            lay out again: hue wheel, disc, random points, picture
  O                     choose another picture
  escape                quit
";

/// As many entities as a world holds.
const MAX_COUNT: usize = u32::MAX as usize;
const MAX_SIDE: usize = 16_384;
const MAX_THREADS: usize = 1024;

pub struct Options {
    pub count: usize,
    pub layout: Layout,
    pub picture: Option<Arc<Picture>>,
    pub density_view: bool,
    pub bouncing: bool,
    pub size: Size,
    pub threads: usize,
    pub headless: bool,
    pub frames: Option<usize>,
    pub png: Option<PathBuf>,
}

impl Options {
    /// Reads the arguments, and the picture that they name. `None` is a request for help.
    pub fn parse(arguments: impl IntoIterator<Item: Into<OsString>>) -> Result<Option<Self>> {
        let mut options = Self {
            count: 5_000_000,
            layout: Layout::default(),
            picture: None,
            density_view: false,
            bouncing: false,
            size: Size { width: 1200, height: 800 },
            threads: std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS),
            headless: false,
            frames: None,
            png: None,
        };
        let (mut layout, mut image) = (None, None::<PathBuf>);
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("count") => options.count = number("--count", &parser.value()?.string()?, 1..=MAX_COUNT)?,
                Long("layout") => layout = Some(parser.value()?.string()?),
                Long("image") => image = Some(parser.value()?.into()),
                Long("density") => options.density_view = true,
                Long("bounce") => options.bouncing = true,
                Long("size") => options.size = size(&parser.value()?.string()?)?,
                Long("threads") => options.threads = number("--threads", &parser.value()?.string()?, 1..=MAX_THREADS)?,
                Long("headless") => options.headless = true,
                Long("frames") => options.frames = Some(number("--frames", &parser.value()?.string()?, 0..=MAX_COUNT)?),
                Long("png") => options.png = Some(parser.value()?.into()),
                Short('h') | Long("help") => return Ok(None),
                _ => return Err(format!("{}; see --help", argument.unexpected()).into()),
            }
        }
        options.picture = image.map(|path| Picture::open(&path, options.count)).transpose()?.map(Arc::new);
        options.layout = match (layout.as_deref(), &options.picture) {
            (Some("wheel"), _) | (None, None) => Layout::Wheel,
            (Some("disc"), _) => Layout::Disc,
            (Some("points"), _) => Layout::Points,
            (Some("picture") | None, Some(picture)) => Layout::Picture(Arc::clone(picture)),
            (Some("picture"), None) => return Err("--layout picture needs --image".into()),
            (Some(name), _) => {
                return Err(format!("--layout takes wheel, disc, points or picture, not {name:?}").into());
            }
        };
        Ok(Some(options))
    }

    pub fn first_input(&self) -> Input {
        let Self { size, bouncing, density_view, .. } = *self;
        Input { size, bouncing, density_view, layout: Some(self.layout.clone()), ..Input::default() }
    }
}

/// A whole number, perhaps with `_` between digits, and `k` or `m` for thousands or millions.
fn number(flag: &str, text: &str, range: RangeInclusive<usize>) -> Result<usize> {
    let scientific = text.to_lowercase().replace('_', "").replace('k', "e3").replace('m', "e6");
    match scientific.parse::<f64>() {
        Ok(value) if value.fract() == 0.0 && value >= 0.0 && range.contains(&(value as usize)) => Ok(value as usize),
        _ => {
            let (least, most) = (grouped(*range.start()), grouped(*range.end()));
            Err(format!("{flag} takes a whole number from {least} to {most}, not {text:?}").into())
        }
    }
}

fn size(text: &str) -> Result<Size> {
    let (width, height) =
        text.split_once(['x', 'X']).ok_or(format!("--size takes WxH, like 1200x800, not {text:?}"))?;
    let side = |text: &str| number("each side of --size", text, 1..=MAX_SIDE).map(|side| side as u32);
    Ok(Size { width: side(width)?, height: side(height)? })
}
