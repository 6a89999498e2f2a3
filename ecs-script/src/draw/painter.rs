//! Collects what a world has to show, sorts it by layer, and draws it.

use super::figure::Figure;
use super::font::{ADVANCE, Font};
use super::sprites::Sprites;
use super::stamps::Stamps;
use super::surface::Surface;
use super::view::{View, position};
use crate::builtin::look::{Shape2D, ShapeColor, ShapeKind, Sprite2D, Text2D, TextAlign};
use crate::builtin::placement::Placer;
use crate::builtin::transform::Transform;
use ecs::prelude::*;
use std::fmt;
use std::path::Path;
use vello_cpu::kurbo::{Affine, BezPath, Point, Vec2};

/// However far the view is, a shape stays in sight.
const LEAST_RADIUS: f64 = 0.6;

/// Whether any entity has a shape, a text or a sprite.
pub fn has_looks(world: &World) -> bool {
    world.query_filtered::<Entity, Or<(With<Shape2D>, With<Sprite2D>, With<Text2D>)>>().iter().next().is_some()
}

/// Draws frames, and keeps pictures and glyphs between them.
pub struct Painter {
    surface: Surface,
    font: Font,
    sprites: Sprites,
    stamps: Stamps,
    path: BezPath,
    /// The frame's shapes, each with its layer and its size.
    shapes: Vec<([f32; 2], Figure)>,
}

/// What is no shape, with what takes its entity's coordinates to pixels.
enum Look<'w> {
    Sprite(&'w Sprite2D, Affine),
    Text(&'w Text2D, Affine),
}

impl Look<'_> {
    /// Its layer, and whether it lies over the shapes of that layer.
    fn depth(&self) -> (f32, bool) {
        match self {
            Self::Sprite(sprite, _) => (layer(sprite.layer), false),
            Self::Text(text, _) => (layer(text.layer), true),
        }
    }
}

/// Makes layers comparable: −0 is 0, and so is a NaN.
fn layer(layer: f32) -> f32 {
    if layer.is_nan() { 0.0 } else { layer + 0.0 }
}

impl Painter {
    /// What shows where nothing is drawn.
    pub const BACKGROUND: ShapeColor = ShapeColor { r: 16, g: 20, b: 28, a: 255 };

    /// The paths of sprites are relative to the folder `root`, and cannot leave it.
    pub fn new(root: &Path) -> Self {
        let (path, shapes) = Default::default();
        Self {
            surface: Surface::new(),
            font: Font::new(),
            sprites: Sprites::new(root),
            stamps: Stamps::new(),
            path,
            shapes,
        }
    }

    /// Starts a frame with a world's entities. Within a layer, sprites come first, then shapes from small to large, and
    /// then text.
    pub fn paint(&mut self, world: &World, view: &View) {
        self.surface.clear(view.size, Self::BACKGROUND);
        self.sprites.review();
        let (mut placer, mut shapes, mut looks) = (Placer::new(world), std::mem::take(&mut self.shapes), Vec::new());
        for (entity, own, shape) in world.query::<(Entity, &Transform, &Shape2D)>().iter() {
            let figure = figure_of(shape, &placer.place(entity, *own), view);
            shapes.extend(figure.map(|figure| ([layer(shape.layer), shape.size], figure)));
        }
        let mut place = |entity, own: &Transform| to_pixels(&placer.place(entity, *own), view);
        let (sprites, texts) =
            (world.query::<(Entity, &Transform, &Sprite2D)>(), world.query::<(Entity, &Transform, &Text2D)>());
        looks.extend(sprites.iter().map(|(entity, own, sprite)| Look::Sprite(sprite, place(entity, own))));
        looks.extend(texts.iter().map(|(entity, own, text)| Look::Text(text, place(entity, own))));
        shapes.sort_by(|([a, small], _), ([b, large], _)| a.total_cmp(b).then(small.total_cmp(large)));
        looks.sort_by(|a, b| a.depth().partial_cmp(&b.depth()).expect("no layer is a NaN"));

        let mut rest = &shapes[..];
        for look in looks {
            let below = rest.partition_point(|([layer, _], _)| (*layer, false) < look.depth());
            self.draw_figures(rest.split_off(..below).expect("they were counted"));
            match look {
                Look::Sprite(sprite, place) => self.sprites.draw(sprite, place, &mut self.surface),
                Look::Text(Text2D { text, size, color, align, .. }, place) => {
                    self.font.draw(text, *align, *color, place.pre_scale((*size).into()), &mut self.surface);
                }
            }
        }
        self.draw_figures(rest);
        shapes.clear();
        self.shapes = shapes;
    }

    fn draw_figures(&mut self, figures: &[([f32; 2], Figure)]) {
        for run in figures.chunk_by(|a, b| Stamps::suits(&a.1) == Stamps::suits(&b.1)) {
            match run.len() >= Stamps::LEAST_RUN && Stamps::suits(&run[0].1) {
                true => run.iter().for_each(|(_, figure)| self.stamps.draw(figure, &mut self.surface)),
                false => run.iter().for_each(|(_, figure)| figure.draw(&mut self.surface, &mut self.path)),
            }
        }
    }

    /// Adds discs of one radius over the frame, each at a pixel.
    pub fn dots(&mut self, radius: f64, dots: impl Iterator<Item = ([f64; 2], ShapeColor)>) {
        let (kind, radii) = (ShapeKind::Circle, Vec2::new(radius, radius));
        let dot = |(at, colour)| ([0.0; 2], Figure { kind, centre: middle_of(at), radii, angle: 0.0, colour });
        self.draw_figures(&Vec::from_iter(dots.map(dot)));
    }

    /// The width and the height in pixels of a [`label`](Self::label) of so many letters.
    pub fn label_size(letters: usize, size: f64) -> [f64; 2] {
        [letters as f64 * ADVANCE * size + 4.0, (size * 1.25).ceil()]
    }

    /// Adds a line of text over the frame, on a dark ground. It has its upper left corner at a pixel, and a font of so
    /// many pixels.
    pub fn label(&mut self, [left, top]: [f64; 2], text: &str, size: f64, colour: ShapeColor) {
        let radii = Vec2::from(<(f64, f64)>::from(Self::label_size(text.chars().count(), size))) / 2.0;
        let (centre, ground) = (Point::new(left, top) + radii, ShapeColor { r: 0, g: 0, b: 0, a: 190 });
        Figure { kind: ShapeKind::Square, centre, radii, angle: 0.0, colour: ground }
            .draw(&mut self.surface, &mut self.path);
        let place = Affine::scale_non_uniform(size, -size).then_translate(centre.to_vec2());
        self.font.draw(text, TextAlign::Center, colour, place, &mut self.surface);
    }

    /// The frame, row by row. In memory each pixel has blue, green, red and opacity, which a little-endian machine reads
    /// as `0xaarrggbb`.
    pub fn pixels(&mut self) -> &[u32] {
        self.surface.pixels()
    }

    /// Why some pictures could not be used since the last call. Each is drawn as a magenta square.
    pub fn take_errors(&mut self) -> Vec<String> {
        std::mem::take(&mut self.sprites.errors)
    }
}

impl fmt::Debug for Painter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Painter").finish_non_exhaustive()
    }
}

/// The rasteriser has the middle of a pixel at a half.
#[inline]
fn middle_of([column, row]: [f64; 2]) -> Point {
    Point::new(column + 0.5, row + 0.5)
}

fn to_pixels(place: &Transform, view: &View) -> Affine {
    Affine::scale_non_uniform(place.scale.x.into(), place.scale.y.into())
        .then_rotate(place.rotation.into())
        .then_scale_non_uniform(view.scale, -view.scale)
        .then_translate(middle_of(view.project(position(place))).to_vec2())
}

/// `None` if it has no size, or is not finite.
#[inline]
fn figure_of(&Shape2D { kind, size, color, to, .. }: &Shape2D, place: &Transform, view: &View) -> Option<Figure> {
    let radius = |scale: f32| (f64::from(scale * size) * view.scale / 2.0).abs();
    let (mut centre, mut angle) = (middle_of(view.project(position(place))), -f64::from(place.rotation));
    let mut radii = Vec2::new(radius(place.scale.x), radius(place.scale.y));
    let is_shown = radii.x > 0.0 && radii.y > 0.0;
    if kind == ShapeKind::Line {
        let half = (to_pixels(place, view) * Point::new(to.x.into(), to.y.into()) - centre) / 2.0;
        (centre, radii, angle) = (centre + half, Vec2::new(half.hypot(), radii.y), half.atan2());
    }
    let is_finite = (centre.x + centre.y + radii.x + radii.y + angle).is_finite();
    let radii = Vec2::new(radii.x.max(LEAST_RADIUS), radii.y.max(LEAST_RADIUS));
    (is_shown && is_finite).then_some(Figure { kind, centre, radii, angle, colour: color })
}
