//! The pictures of sprites: reading them, following their edits, and drawing them.

use super::surface::{Surface, paint_of, snapped};
use crate::builtin::look::{ShapeColor, Sprite2D};
use crate::source::pictures::Picture;
use foldhash::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use vello_cpu::kurbo::{Affine, Rect};
use vello_cpu::peniko::{ImageAlphaType, ImageQuality, ImageSampler};
use vello_cpu::{Image, ImageSource, PixelMetadata, Pixmap, Tint, TintMode};

/// How often the files are checked for edits, and after how many checks a picture that is not drawn is let go.
const REVIEW_PERIOD: Duration = Duration::from_secs(1);
const UNUSED_REVIEWS: u32 = 60;

/// The side of the magenta square that stands in for a picture that cannot be used.
const STAND_IN_SIDE: u16 = 16;

struct Loaded {
    pixmap: Arc<Pixmap>,
    /// The time and the size of its file.
    stamp: Option<(SystemTime, u64)>,
    /// The reviews since it was last drawn.
    idle: u32,
}

pub(super) struct Sprites {
    root: PathBuf,
    loaded: HashMap<String, Loaded>,
    reviewed: Instant,
    pub errors: Vec<String>,
}

impl Sprites {
    pub fn new(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { root, loaded: HashMap::default(), reviewed: Instant::now(), errors: Vec::new() }
    }

    /// Forgets the pictures that were edited, or have not been drawn for a while.
    pub fn review(&mut self) {
        if self.reviewed.elapsed() >= REVIEW_PERIOD {
            self.reviewed = Instant::now();
            self.loaded.values_mut().for_each(|loaded| loaded.idle += 1);
            self.loaded.retain(|path, it| it.idle < UNUSED_REVIEWS && it.stamp == stamp_of(&self.root.join(path)));
        }
    }

    fn pixmap(&mut self, path: &str) -> &Arc<Pixmap> {
        if !self.loaded.contains_key(path) {
            let stamp = stamp_of(&self.root.join(path));
            let Picture { size, mut pixels } = Picture::read(&self.root, path).unwrap_or_else(|problem| {
                self.errors.push(problem);
                Picture {
                    size: [STAND_IN_SIDE; 2],
                    pixels: [255, 0, 255, 255].repeat(usize::from(STAND_IN_SIDE).pow(2)),
                }
            });
            pixels.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
            pixels.shrink_to_fit();
            let pixmap = Pixmap::from_parts(pixels, size[0], size[1], PixelMetadata::new(ImageAlphaType::Alpha, true));
            self.loaded.insert(path.to_owned(), Loaded { pixmap: Arc::new(pixmap), stamp, idle: 0 });
        }
        let loaded = self.loaded.get_mut(path).expect("it has been loaded");
        loaded.idle = 0;
        &loaded.pixmap
    }

    /// `place` takes the entity's own coordinates to pixels.
    pub fn draw(&mut self, sprite: &Sprite2D, place: Affine, surface: &mut Surface) {
        if sprite.image.is_empty() {
            return;
        }
        let pixmap = self.pixmap(&sprite.image);
        let whole = Rect::new(0.0, 0.0, pixmap.width().into(), pixmap.height().into());
        let zoom = if sprite.size == 0.0 { 1.0 } else { f64::from(sprite.size) / whole.width() };
        let mut place = place.pre_scale_non_uniform(zoom, -zoom).pre_translate(-whole.center().to_vec2());
        let bounds = place.transform_rect_bbox(whole);
        if !(surface.shows(bounds) && place.determinant().abs() > 1e-12) {
            return;
        }
        if let [along_x, 0.0, 0.0, along_y, ..] = place.as_coeffs() {
            let tile = snapped(bounds);
            let [x, y] =
                [(tile.width() / whole.width()).copysign(along_x), (tile.height() / whole.height()).copysign(along_y)];
            place = Affine::translate(-whole.center().to_vec2())
                .then_scale_non_uniform(x, y)
                .then_translate(tile.center().to_vec2());
        }
        let quality = if sprite.smooth { ImageQuality::Medium } else { ImageQuality::Low };
        let tint = Tint { color: paint_of(sprite.color), mode: TintMode::Multiply };
        let context = surface.context();
        context.set_paint(Image {
            image: ImageSource::Pixmap(Arc::clone(pixmap)),
            sampler: ImageSampler { quality, ..ImageSampler::default() },
        });
        context.set_tint((sprite.color != ShapeColor::WHITE).then_some(tint));
        context.set_transform(place);
        context.fill_rect(&whole);
        context.reset_transform();
        context.reset_tint();
    }
}

fn stamp_of(file: &Path) -> Option<(SystemTime, u64)> {
    std::fs::metadata(file).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}
