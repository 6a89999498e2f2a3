//! The built-in font, Hack, whose letters all have one width.

use super::surface::{Surface, paint_of};
use crate::builtin::look::{ShapeColor, TextAlign};
use foldhash::HashMap;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use vello_cpu::kurbo::{Affine, BezPath, Rect};

/// In units of the font's size: the width of a letter, the distance between lines, and the height of a capital.
pub(super) const ADVANCE: f64 = 0.6;
const LEADING: f64 = 1.25;
const CAPITAL: f64 = 0.73;

pub(super) struct Font {
    face: FontRef<'static>,
    /// At size 1, with y up.
    outlines: HashMap<GlyphId, BezPath>,
}

impl Font {
    pub fn new() -> Self {
        let face = FontRef::new(epaint_default_fonts::HACK_REGULAR).expect("the built-in font is sound");
        Self { face, outlines: HashMap::default() }
    }

    /// `place` takes the text to pixels from a size of 1, with y up and the middle of its lines at 0.
    pub fn draw(&mut self, text: &str, align: TextAlign, colour: ShapeColor, place: Affine, surface: &mut Surface) {
        let (letters, first) = (self.face.charmap(), (text.lines().count() as f64 - 1.0) * LEADING - CAPITAL);
        surface.context().set_paint(paint_of(colour));
        for (row, line) in text.lines().enumerate() {
            let width = line.chars().count() as f64 * ADVANCE;
            let left = match align {
                TextAlign::Left => 0.0,
                TextAlign::Center => -width / 2.0,
                TextAlign::Right => -width,
            };
            for (column, letter) in line.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace()) {
                let place =
                    place.pre_translate((left + column as f64 * ADVANCE, first / 2.0 - row as f64 * LEADING).into());
                if surface.shows(place.transform_rect_bbox(Rect::new(-0.5, -0.5, 1.0, 1.5))) {
                    surface.context().set_transform(place);
                    surface.context().fill_path(self.outline(letters.map(letter).unwrap_or(GlyphId::NOTDEF)));
                }
            }
        }
        surface.context().reset_transform();
    }

    fn outline(&mut self, glyph: GlyphId) -> &BezPath {
        self.outlines.entry(glyph).or_insert_with(|| {
            let (mut pen, size) = (Pen(BezPath::new()), Size::unscaled());
            // A glyph that cannot be read stays blank.
            let _ = self.face.outline_glyphs().get(glyph).map(|outline| outline.draw(size, &mut pen));
            Affine::scale(f64::from(self.face.metrics(size, LocationRef::default()).units_per_em).recip()) * pen.0
        })
    }
}

struct Pen(BezPath);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, handle_x: f32, handle_y: f32, x: f32, y: f32) {
        self.0.quad_to((handle_x, handle_y), (x, y));
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        self.0.curve_to((first_x, first_y), (second_x, second_y), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
