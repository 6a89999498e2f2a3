//! A shape in pixels, and its outline.

use super::surface::{Surface, paint_of, snapped};
use crate::builtin::look::{ShapeColor, ShapeKind};
use vello_cpu::kurbo::{Affine, BezPath, Point, Rect, Vec2};

/// The width of a ring, in pixels.
const RIM: f64 = 2.0;

/// How far along its tangents a Bézier curve's handles lie, to follow a quarter of a circle.
const HANDLE: f64 = 0.552_284_75;

#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub kind: ShapeKind,
    pub centre: Point,
    /// Half its length and half its width. A line's round ends come on top of its length.
    pub radii: Vec2,
    /// On the screen, and so clockwise.
    pub angle: f64,
    pub colour: ShapeColor,
}

impl Figure {
    /// How far it extends from its centre along either axis, at most.
    #[inline]
    pub fn reach(&self) -> f64 {
        let Vec2 { x, y } = self.radii;
        match self.kind {
            ShapeKind::Circle | ShapeKind::Ring => x.max(y),
            ShapeKind::Line => x + y,
            _ if self.angle == 0.0 => x.max(y),
            _ => (x * x + y * y).sqrt(),
        }
    }

    /// `path` is scratch space.
    pub fn draw(&self, surface: &mut Surface, path: &mut BezPath) {
        let Self { kind, centre, radii, angle, colour } = *self;
        let (bounds, reach) = (surface.bounds(), self.reach());
        if kind == ShapeKind::Square && angle == 0.0 {
            let rect = snapped(Rect::from_points(centre - radii, centre + radii)).intersect(bounds);
            if rect.area() > 0.0 {
                surface.context().set_paint(paint_of(colour));
                surface.context().fill_rect(&rect);
            }
        } else if surface.shows(Rect::from_center_size(centre, (2.0 * reach, 2.0 * reach))) {
            path.truncate(0);
            self.outline(path);
            path.apply_affine(Affine::rotate(angle).then_translate(centre.to_vec2()));
            surface.context().set_paint(paint_of(colour));
            surface.context().fill_path(path);
        }
    }

    /// Around the origin, and not turned.
    fn outline(&self, path: &mut BezPath) {
        let Vec2 { x, y } = self.radii;
        let mut polygon = |corners: &[(f64, f64)]| {
            path.move_to(corners[0]);
            corners[1..].iter().for_each(|&corner| path.line_to(corner));
            path.close_path();
        };
        match self.kind {
            ShapeKind::Square => polygon(&[(x, y), (-x, y), (-x, -y), (x, -y)]),
            ShapeKind::Triangle => polygon(&[(x, 0.0), (-x, y), (-x, -y)]),
            ShapeKind::Line => oval(path, Vec2::new(y, y), x),
            ShapeKind::Circle | ShapeKind::Ring => oval(path, self.radii, 0.0),
        }
        // An outline that runs the other way round makes a hole.
        if self.kind == ShapeKind::Ring && x.min(y) > RIM {
            oval(path, Vec2::new(x - RIM, RIM - y), 0.0);
        }
    }
}

/// An ellipse whose halves are pulled apart along x, each by `stretch`.
fn oval(path: &mut BezPath, radii: Vec2, stretch: f64) {
    let Vec2 { x, y } = radii;
    path.move_to((stretch, -y));
    for side in [1.0, -1.0] {
        let at = |across: f64, along: f64| Point::new(side * (stretch + across * x), side * along * y);
        if side < 0.0 && stretch > 0.0 {
            path.line_to(at(0.0, -1.0));
        }
        path.curve_to(at(HANDLE, -1.0), at(1.0, -HANDLE), at(1.0, 0.0));
        path.curve_to(at(1.0, HANDLE), at(HANDLE, 1.0), at(0.0, 1.0));
    }
    path.close_path();
}
