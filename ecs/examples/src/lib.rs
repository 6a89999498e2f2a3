//! What the demos share: pixels to draw on, and then to show in a window or to save.

use ecs::prelude::*;
use glam::Vec2;
use std::error::Error;
use std::path::{Path, PathBuf};

/// A picture.
#[derive(Resource)]
pub struct Canvas {
    /// `0xRRGGBB`, row by row.
    pub pixels: Vec<u32>,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
}

impl Canvas {
    /// A black one.
    pub fn new(width: usize, height: usize) -> Self {
        Self { pixels: vec![0; width * height], width, height }
    }

    /// What lies outside is left out.
    pub fn line(&mut self, from: Vec2, to: Vec2, colour: u32) {
        for step in 0..=from.distance(to) as u32 {
            let pixel = from.move_towards(to, step as f32);
            if pixel.min_element() >= 0.0 && (pixel.x as usize) < self.width && (pixel.y as usize) < self.height {
                self.pixels[pixel.y as usize * self.width + pixel.x as usize] = colour;
            }
        }
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let rgb: Vec<u8> = self.pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        writer.finish()?;
        Ok(bytes)
    }

    /// Writes a PNG file.
    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        Ok(std::fs::write(path, self.to_png()?).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}

/// Refuses a name that promises another format.
pub fn png_path(name: std::ffi::OsString) -> Result<PathBuf, &'static str> {
    let is_png = Path::new(&name).extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    is_png.then(|| name.into()).ok_or("--png writes only PNG, so end the name in .png")
}
