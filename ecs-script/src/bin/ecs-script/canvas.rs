//! Pixels, and the view that maps the world to them.

use crate::Result;
use font8x8::legacy::{BASIC_LEGACY, LATIN_LEGACY};

/// The size of a picture, and of a new window.
pub const SIZE: [usize; 2] = [1024, 768];

pub type Colour = [u8; 3];
pub const BACKGROUND: Colour = [16, 20, 28];

/// The side of a letter.
pub const LETTER: usize = 8;

pub struct Canvas {
    pub size: [usize; 2],
    /// As `0x00rrggbb`, row by row.
    pub pixels: Vec<u32>,
}

pub fn pack([r, g, b]: Colour) -> u32 {
    u32::from_be_bytes([0, r, g, b])
}

/// `opacity` is out of 256.
#[inline]
pub fn mix(old: u32, new: u32, opacity: u32) -> u32 {
    let part = |mask: u32| (((old & mask) * (256 - opacity) + (new & mask) * opacity) >> 8) & mask;
    part(0xff00ff) | part(0xff00)
}

impl Canvas {
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, pixels: vec![pack(BACKGROUND); size[0] * size[1]] }
    }

    pub fn clear(&mut self, size: [usize; 2]) {
        self.size = size;
        self.pixels.clear();
        self.pixels.resize(size[0] * size[1], pack(BACKGROUND));
    }

    pub fn fill(&mut self, [left, top]: [usize; 2], [width, height]: [usize; 2], colour: Colour, opacity: u32) {
        for row in self.pixels.chunks_mut(self.size[0]).skip(top).take(height) {
            row.iter_mut().skip(left).take(width).for_each(|pixel| *pixel = mix(*pixel, pack(colour), opacity));
        }
    }

    /// One line, on a dark ground, with letters of `zoom` times their size.
    pub fn text(&mut self, [left, top]: [usize; 2], text: &str, zoom: usize, colour: Colour) {
        let side = LETTER * zoom;
        self.fill([left, top], [text.chars().count() * side + 4, side + 4], [0; 3], 190);
        for (nth, letter) in text.chars().enumerate() {
            let glyph = BASIC_LEGACY.get(letter as usize).or(LATIN_LEGACY.get((letter as usize).wrapping_sub(0xa0)));
            for (y, bits) in glyph.unwrap_or(&BASIC_LEGACY[usize::from(b'?')]).iter().enumerate() {
                for x in (0..LETTER).filter(|x| bits >> x & 1 == 1) {
                    self.fill([left + 2 + nth * side + x * zoom, top + 2 + y * zoom], [zoom; 2], colour, 256);
                }
            }
        }
    }

    /// The bytes of a PNG file.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        let channels = self.pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1));
        writer.write_image_data(&Vec::from_iter(channels))?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Maps the world to pixels, at one scale on both axes and with y up.
#[derive(Clone, Copy)]
pub struct View {
    pub size: [usize; 2],
    pub centre: [f64; 2],
    pub scale: f64,
}

impl View {
    /// Fits all the finite points, as if they were at least `least` apart on each axis.
    pub fn around(points: impl Iterator<Item = [f64; 2]>, size: [usize; 2], least: f64) -> Self {
        const MARGIN: f64 = 32.0;
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        for point in points.filter(|point| point.iter().all(|value| value.is_finite())) {
            low = [low[0].min(point[0]), low[1].min(point[1])];
            high = [high[0].max(point[0]), high[1].max(point[1])];
        }
        if low[0] > high[0] {
            return Self { size, centre: [0.0; 2], scale: 1.0 };
        }
        let fit = |axis: usize| (size[axis] as f64 - 2.0 * MARGIN).max(1.0) / (high[axis] - low[axis]).max(least);
        Self { size, centre: [0, 1].map(|axis| low[axis].midpoint(high[axis])), scale: fit(0).min(fit(1)) }
    }

    pub fn project(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [middle_x, middle_y] = self.size.map(|pixels| (pixels / 2) as f64);
        [middle_x + (x - self.centre[0]) * self.scale, middle_y - (y - self.centre[1]) * self.scale]
    }

    pub fn unproject(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [middle_x, middle_y] = self.size.map(|pixels| (pixels / 2) as f64);
        [self.centre[0] + (x - middle_x) / self.scale, self.centre[1] - (y - middle_y) / self.scale]
    }
}
