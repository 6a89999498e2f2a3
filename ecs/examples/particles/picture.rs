//! Reads the PNG or JPEG of the picture layout.

use super::Result;
use glam::{Vec2, Vec3};
use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

const MAX_PIXELS: u64 = 128_000_000;

pub struct Picture {
    width: usize,
    height: usize,
    /// Row by row as the file has them, over black.
    pixels: Vec<[u8; 3]>,
    /// As Exif numbers it, from 1 to 8. Cameras store a photo as the sensor lay, and add this.
    orientation: u32,
}

impl Picture {
    /// A picture with many more pixels than there are `particles` is scaled down, so that each
    /// particle gets the mean of its patch.
    pub fn open(path: &Path, particles: usize) -> Result<Self> {
        let picture = Self::read(path).map_err(|error| {
            // The JPEG decoder's messages may hold line breaks.
            let cause = error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            format!("cannot read the picture {path:?}: {cause}")
        })?;
        let factor = (picture.pixels.len() / particles).isqrt().min(picture.width).min(picture.height);
        Ok(if factor > 1 { picture.shrunk(factor) } else { picture })
    }

    fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let mut picture = match file.fill_buf()? {
            [0x89, b'P', b'N', b'G', ..] => decode_png(&mut file)?,
            [0xff, 0xd8, ..] => decode_jpeg(&mut file)?,
            _ => return Err("it is neither a PNG nor a JPEG".into()),
        };
        file.rewind()?;
        picture.orientation = orientation(&mut file).unwrap_or(1);
        Ok(picture)
    }

    fn shrunk(&self, factor: usize) -> Self {
        let (width, height) = (self.width / factor, self.height / factor);
        let mean_of_patch = |index: usize| {
            let rows = self.pixels.chunks(self.width).skip(index / width * factor).take(factor);
            let patch = rows.flat_map(|row| &row[index % width * factor..][..factor]);
            let sums = patch.fold([0; 3], |sums, pixel| [0, 1, 2].map(|at| sums[at] + u64::from(pixel[at])));
            sums.map(|sum| (sum / (factor * factor) as u64) as u8)
        };
        Self { width, height, pixels: (0..width * height).map(mean_of_patch).collect(), ..*self }
    }

    /// The width and height, the right way up.
    pub fn extent(&self) -> Vec2 {
        let (width, height) = (self.width as f32, self.height as f32);
        if matches!(self.orientation, 5..=8) { Vec2::new(height, width) } else { Vec2::new(width, height) }
    }

    /// The point runs from 0 to 1 across and down, and so do red, green and blue.
    pub fn colour_at(&self, Vec2 { x, y }: Vec2) -> Vec3 {
        let (across, down) = match self.orientation {
            2 => (1.0 - x, y),
            3 => (1.0 - x, 1.0 - y),
            4 => (x, 1.0 - y),
            5 => (y, x),
            6 => (y, 1.0 - x),
            7 => (1.0 - y, 1.0 - x),
            8 => (1.0 - y, x),
            _ => (x, y),
        };
        let cell = |share: f32, cells: usize| ((share * cells as f32) as usize).min(cells - 1);
        Vec3::from(self.pixels[cell(down, self.height) * self.width + cell(across, self.width)].map(f32::from)) / 255.0
    }
}

fn orientation(file: &mut BufReader<File>) -> Option<u32> {
    let exif = exif::Reader::new().read_from_container(file).ok()?;
    exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)
}

fn check_size(width: usize, height: usize) -> Result<()> {
    match width as u64 * height as u64 {
        1..=MAX_PIXELS => Ok(()),
        _ => {
            Err(format!("it is {width}x{height}, and must have from 1 to {} million pixels", MAX_PIXELS / 1_000_000)
                .into())
        }
    }
}

fn decode_png(file: &mut BufReader<File>) -> Result<Picture> {
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info()?.size();
    check_size(width as usize, height as usize)?;
    let mut reader = decoder.read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader.next_frame(&mut bytes)?;
    let over_black = |level: u8, alpha: u8| (u16::from(level) * u16::from(alpha) / 255) as u8;
    let pixels = bytes[..frame.buffer_size()].chunks_exact(frame.color_type.samples()).map(|samples| match *samples {
        [grey, alpha] => [over_black(grey, alpha); 3],
        [red, green, blue] => [red, green, blue],
        [red, green, blue, alpha] => [red, green, blue].map(|level| over_black(level, alpha)),
        _ => [samples[0]; 3],
    });
    Ok(Picture { width: frame.width as usize, height: frame.height as usize, pixels: pixels.collect(), orientation: 1 })
}

fn decode_jpeg(file: &mut BufReader<File>) -> Result<Picture> {
    let any_side = usize::from(u16::MAX);
    let options = DecoderOptions::default().set_max_width(any_side).set_max_height(any_side).set_strict_mode(true);
    let mut decoder = JpegDecoder::new_with_options(file, options.jpeg_set_out_colorspace(ColorSpace::RGB));
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().ok_or("it has no size")?;
    check_size(width, height)?;
    let mut pixels = vec![[0; 3]; width * height];
    decoder.decode_into(pixels.as_flattened_mut())?;
    Ok(Picture { width, height, pixels, orientation: 1 })
}
