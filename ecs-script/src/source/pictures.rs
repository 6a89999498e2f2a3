//! The PNG files under the script root that sprites name.

use super::file::{normalize, open_under};
use crate::lock::lock;
use png::{ColorType, Decoder, Limits, Transformations};
use std::collections::HashSet;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The most pixels along either side.
const MAX_SIDE: u32 = 4096;

/// Four bytes for each pixel: red, green, blue and opacity.
#[cfg_attr(not(feature = "draw"), allow(dead_code))]
pub(crate) struct Picture {
    pub size: [u16; 2],
    pub pixels: Vec<u8>,
}

impl Picture {
    /// Reads the picture at `path` under a canonical `root`. The error names it, and says what is wrong.
    pub fn read(root: &Path, path: &str) -> Result<Self, String> {
        let refuse = |cause: &dyn std::fmt::Display| format!("cannot use the picture {path:?}: {cause}");
        let file = open_under(root, &normalize(path), "file").map_err(|cause| refuse(&cause))?;
        let mut decoder = Decoder::new_with_limits(BufReader::new(file), Limits::default());
        decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
        let not_png = |error| refuse(&format!("it is not a sound PNG file ({error})"));
        let (width, height) = decoder.read_header_info().map_err(not_png)?.size();
        if width.max(height) > MAX_SIDE {
            return Err(refuse(&format!(
                "it has {width} by {height} pixels, and the limit is {MAX_SIDE} on each side"
            )));
        }
        let mut reader = decoder.read_info().map_err(not_png)?;
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut pixels).map_err(not_png)?;
        pixels.truncate(frame.buffer_size());
        if frame.color_type == ColorType::GrayscaleAlpha {
            pixels = pixels.as_chunks().0.iter().flat_map(|&[grey, opacity]| [grey, grey, grey, opacity]).collect();
        }
        Ok(Self { size: [frame.width as u16, frame.height as u16], pixels })
    }
}

/// Checks the pictures that scripts ask for, and remembers the good ones.
pub(crate) struct PictureChecks {
    root: PathBuf,
    good: Mutex<HashSet<String>>,
}

impl PictureChecks {
    /// A script could spell one path in ever new ways.
    const REMEMBERED: usize = 1 << 14;

    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), good: Mutex::default() }
    }

    /// The empty path stands for no picture.
    pub fn check(&self, path: &str) -> Result<(), String> {
        let mut good = lock(&self.good);
        if !path.is_empty() && !good.contains(path) {
            Picture::read(&self.root, path)?;
            if good.len() == Self::REMEMBERED {
                good.clear();
            }
            good.insert(path.to_owned());
        }
        Ok(())
    }
}
