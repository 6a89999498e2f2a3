//! Shapes and text on `0xRRGGBB` pixels. What lies outside is left out.

use font8x8::legacy::BASIC_LEGACY;
use glam::Vec2;

/// The width and the height of a letter, in dots.
pub const LETTER: f32 = 8.0;

pub struct Picture<'a> {
    pixels: &'a mut [u32],
    width: usize,
    height: usize,
}

/// From `from` at 0 to `to` at 1.
pub fn mix(from: u32, to: u32, part: f32) -> u32 {
    let weight = (part.clamp(0.0, 1.0) * 256.0) as u32;
    let blend = |mask: u32| (((from & mask) * (256 - weight) + (to & mask) * weight) >> 8) & mask;
    blend(0xff_00_ff) | blend(0x00_ff_00)
}

impl<'a> Picture<'a> {
    pub fn new(pixels: &'a mut [u32], width: usize) -> Self {
        Self { height: pixels.len() / width, pixels, width }
    }

    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }

    fn rows(&mut self, corner: Vec2, size: Vec2) -> impl Iterator<Item = &mut [u32]> {
        let [from, to] = [corner, corner + size].map(|at| at.min(self.size()).as_usizevec2());
        let rows = self.pixels[from.y * self.width..to.y.max(from.y) * self.width].chunks_exact_mut(self.width);
        rows.map(move |row| &mut row[from.x..to.x.max(from.x)])
    }

    pub fn fill(&mut self, corner: Vec2, size: Vec2, colour: u32) {
        self.rows(corner, size).for_each(|row| row.fill(colour));
    }

    pub fn tint(&mut self, corner: Vec2, size: Vec2, colour: u32, part: f32) {
        for row in self.rows(corner, size) {
            row.iter_mut().for_each(|pixel| *pixel = mix(*pixel, colour, part));
        }
    }

    /// Each byte is a row of dots, with its lowest bit on the left.
    pub fn sprite(&mut self, corner: Vec2, dot: f32, rows: [u8; 8], colour: u32) {
        for (y, row) in rows.into_iter().enumerate() {
            for x in (0..8).filter(|x| row >> x & 1 != 0) {
                self.fill(corner + Vec2::new(x as f32, y as f32) * dot, Vec2::splat(dot), colour);
            }
        }
    }

    /// A line with a shadow. An `align` of 0 puts `at` at its top left, and one of 1 at its top right.
    pub fn text(&mut self, at: Vec2, align: f32, dot: f32, text: &str, colour: u32) {
        let corner = (at - Vec2::X * align * text.chars().count() as f32 * LETTER * dot).round();
        for (offset, colour) in [(dot, 0), (0.0, colour)] {
            for (index, letter) in text.chars().enumerate() {
                let rows = *BASIC_LEGACY.get(letter as usize).unwrap_or(&BASIC_LEGACY[usize::from(b'?')]);
                self.sprite(corner + offset + Vec2::X * index as f32 * LETTER * dot, dot, rows, colour);
            }
        }
    }
}
