//! Draws a swarm of small figures.
//!
//! An outline costs the rasteriser about as much for five pixels as for five hundred. So a small figure is rasterised
//! once, for its rounded size, angle and place within a pixel, and that stamp is then blended in wherever it is needed.

use super::figure::Figure;
use super::surface::Surface;
use crate::builtin::look::{ShapeColor, ShapeKind};
use foldhash::HashMap;
use std::f64::consts::TAU;
use vello_cpu::kurbo::{BezPath, Point, Rect, Vec2};

/// The most pixels that a small figure extends from its centre.
const MAX_REACH: f64 = 14.0;
/// The side of the surface on which a stamp is made.
const SIDE: usize = 32;

/// The steps within a pixel of a place, and of a radius; and those of a whole turn.
const PLACES: f64 = 4.0;
const RADII: f64 = 8.0;
const ANGLES: f64 = 64.0;

/// With more, all are made anew.
const MAX_STAMPS: usize = 1 << 16;

/// The coverage of the pixels that a figure touches, row by row.
struct Stamp {
    /// Of its first pixel, from the pixel that has the figure's centre.
    offset: [isize; 2],
    width: usize,
    coverage: Box<[u8]>,
}

pub(super) struct Stamps {
    /// By the kind, the two radii, the angle and the place.
    stamps: HashMap<u64, Stamp>,
    surface: Surface,
    path: BezPath,
}

impl Stamps {
    /// Going over to stamps makes the rasteriser draw what it has, which pays only for so many in a row.
    pub const LEAST_RUN: usize = 512;

    pub fn new() -> Self {
        Self { stamps: HashMap::default(), surface: Surface::new(), path: BezPath::new() }
    }

    /// A large upright square is no stamp, since it may be a tile.
    #[inline]
    pub fn suits(figure: &Figure) -> bool {
        figure.reach() < if figure.kind == ShapeKind::Square && figure.angle == 0.0 { 4.0 } else { MAX_REACH }
    }

    #[inline]
    pub fn draw(&mut self, figure: &Figure, surface: &mut Surface) {
        let Figure { kind, centre, radii, angle, colour } = *figure;
        if !surface.shows(Rect::from_center_size(centre, (SIDE as f64, SIDE as f64))) {
            return;
        }
        // The margin keeps the steps positive, so that a cast rounds them down.
        let [x, y] = [centre.x, centre.y].map(|along| ((along + SIDE as f64) * PLACES + 0.5) as i32);
        let is_round = matches!(kind, ShapeKind::Circle | ShapeKind::Ring) && radii.x == radii.y;
        let turn =
            if is_round { 0 } else { (angle / TAU * ANGLES + 0.5_f64.copysign(angle)) as i64 as u8 % ANGLES as u8 };
        let [length, width] = [radii.x, radii.y].map(|radius| (radius * RADII + 0.5) as u8);
        let place = [x, y].map(|along| (along % PLACES as i32) as u8);

        if self.stamps.len() == MAX_STAMPS {
            self.stamps.clear();
        }
        let key = u64::from_le_bytes([kind as u8, length, width, turn, place[0], place[1], 0, 0]);
        let stamp = self.stamps.entry(key).or_insert_with(|| {
            let [x, y] = place.map(|step| (SIDE / 2) as f64 + f64::from(step) / PLACES);
            let (radii, angle) = (Vec2::new(length.into(), width.into()) / RADII, f64::from(turn) / ANGLES * TAU);
            let figure = Figure { kind, centre: Point::new(x, y), radii, angle, colour: ShapeColor::WHITE };
            Stamp::of(&figure, &mut self.surface, &mut self.path)
        });
        stamp.blend([x, y].map(|along| (along / PLACES as i32) as isize - SIDE as isize), colour, surface);
    }
}

impl Stamp {
    #[cold]
    fn of(figure: &Figure, surface: &mut Surface, path: &mut BezPath) -> Self {
        surface.clear([SIDE; 2], ShapeColor { r: 0, g: 0, b: 0, a: 255 });
        figure.draw(surface, path);
        let pixels = surface.pixels();
        let coverage = |column: usize, row: usize| pixels[row * SIDE + column].to_ne_bytes()[0];
        let span = |is_touched: &dyn Fn(usize) -> bool| {
            (0..SIDE).find(|&at| is_touched(at)).unwrap_or(0)..(0..SIDE).rfind(|&at| is_touched(at)).unwrap_or(0) + 1
        };
        let columns = span(&|column| (0..SIDE).any(|row| coverage(column, row) > 0));
        let rows = span(&|row| (0..SIDE).any(|column| coverage(column, row) > 0));
        Self {
            offset: [columns.start, rows.start].map(|first| first as isize - (SIDE / 2) as isize),
            width: columns.len(),
            coverage: rows.flat_map(|row| columns.clone().map(move |column| coverage(column, row))).collect(),
        }
    }

    #[inline]
    fn blend(&self, [x, y]: [isize; 2], ShapeColor { r, g, b, a }: ShapeColor, surface: &mut Surface) {
        let (width, left, top) = (surface.width(), x + self.offset[0], y + self.offset[1]);
        let (cut, first) = ((-left).max(0) as usize, left.max(0) as usize);
        let count = self.width.saturating_sub(cut).min(width.saturating_sub(first));
        if count == 0 {
            return;
        }
        let (pixels, colour) = (surface.pixels(), u32::from_ne_bytes([b, g, r, 255]));
        // Times a coverage, it is an opacity out of 256 in the upper half.
        let strength = (u32::from(a) * (256 << 16)).div_ceil(255 * 255);
        let (mut from, mut to) = ((-top).max(0) as usize * self.width + cut, top.max(0) as usize * width + first);
        while from < self.coverage.len() && to < pixels.len() {
            for (pixel, &coverage) in pixels[to..][..count].iter_mut().zip(&self.coverage[from..][..count]) {
                *pixel = mix(*pixel, colour, (u32::from(coverage) * strength) >> 16);
            }
            (from, to) = (from + self.width, to + width);
        }
    }
}

/// `opacity` is out of 256. It mixes two bytes at a time.
#[inline]
fn mix(old: u32, new: u32, opacity: u32) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    let pair = |shift: u32| (old >> shift & EVEN) * (256 - opacity) + (new >> shift & EVEN) * opacity;
    pair(0) >> 8 & EVEN | pair(8) & !EVEN
}
