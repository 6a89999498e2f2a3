//! Saves a frame as a PNG.

use super::Result;
use particles::canvas::Frame;
use std::fs::{self, OpenOptions};
use std::path::Path;

/// Finds a path that cannot be written before the run and not after it, and leaves the disk as it was.
pub fn check(path: &Path) -> Result<()> {
    // A name such as `frame.001` or `out.tmp` promises no format.
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.starts_with(char::is_alphabetic) && !matches!(&*extension, "png" | "tmp") {
        return Err(format!("cannot write {path:?}: --png writes only PNG, so end the name in .png").into());
    }
    let is_new = path.symlink_metadata().is_err();
    OpenOptions::new().append(true).create(true).open(path).map_err(|error| cannot_write(path, &error))?;
    if is_new {
        fs::remove_file(path)?;
    }
    Ok(())
}

pub fn save(frame: &Frame, path: &Path) -> Result<()> {
    let write = || -> Result<()> { Ok(fs::write(path, encode(frame)?)?) };
    Ok(write().map_err(|error| cannot_write(path, &*error))?)
}

fn encode(frame: &Frame) -> Result<Vec<u8>> {
    let rgb: Vec<u8> = frame.pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, frame.size.width, frame.size.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    writer.finish()?;
    Ok(bytes)
}

fn cannot_write(path: &Path, cause: &dyn std::error::Error) -> String {
    format!("cannot write {path:?}: {cause}")
}
