//! Draws a world's shapes, as its camera sees them.

use crate::Result;
use crate::canvas::{Canvas, SIZE, View, mix, pack};
use crate::plot::{Palette, position};
use ecs::World;
use ecs::prelude::With;
use ecs_script::{BatchScript, Camera2D, Shape2D, ShapeKind, Transform};

/// The most entities that decide where the crowd is.
const SAMPLES: usize = 1024;

/// Whether the world says how it is to be drawn.
pub fn has_looks(world: &World) -> bool {
    has_shapes(world) || camera(world, SIZE).is_some()
}

fn has_shapes(world: &World) -> bool {
    world.query::<&Shape2D>().iter().next().is_some()
}

/// Returns the bytes of a PNG file.
pub fn png(world: &World) -> Result<Vec<u8>> {
    let mut canvas = Canvas::new(SIZE);
    paint(world, &camera(world, SIZE).unwrap_or_else(|| around_crowd(world, SIZE)), &mut canvas);
    canvas.encode()
}

/// The view of the first camera that has a sound size and place.
pub fn camera(world: &World, size: [usize; 2]) -> Option<View> {
    world.query::<(&Camera2D, Option<&Transform>)>().iter().find_map(|(camera, transform)| {
        let centre = transform.map_or([0.0; 2], position);
        let scale = (size[0] as f64 / f64::from(camera.width)).min(size[1] as f64 / f64::from(camera.height));
        (scale.is_normal() && scale > 0.0 && (centre[0] + centre[1]).is_finite()).then_some(View {
            size,
            centre,
            scale,
        })
    })
}

/// A view of all entities but those that are far outside the bulk of them.
pub fn around_crowd(world: &World, size: [usize; 2]) -> View {
    let mut points = match has_shapes(world) {
        true => Vec::from_iter(world.query_filtered::<&Transform, With<Shape2D>>().iter().map(position)),
        false => Vec::from_iter(world.query::<&Transform>().iter().map(position)),
    };
    points.retain(|[x, y]| (x + y).is_finite());
    let quantile = |share: f64, of: &dyn Fn(&[f64; 2]) -> f64| {
        let mut values = Vec::from_iter(points.iter().step_by(points.len().div_ceil(SAMPLES).max(1)).map(of));
        values.sort_unstable_by(f64::total_cmp);
        values.get((values.len().saturating_sub(1) as f64 * share) as usize).copied().unwrap_or(0.0)
    };
    let middle = [0, 1].map(|axis| quantile(0.5, &|point| point[axis]));
    let distance = |[x, y]: &[f64; 2]| (x - middle[0]).abs().max((y - middle[1]).abs());
    // Where most entities are in one spot, they tell nothing of the scale.
    let reach = Some(4.0 * quantile(0.75, &distance)).filter(|&reach| reach > 0.0).unwrap_or(1000.0);
    View::around(points.iter().filter(|point| distance(point) <= reach).copied(), size, 10.0)
}

/// Larger shapes lie over smaller ones. A world with no shapes gets a dot for each entity, coloured by script.
pub fn paint(world: &World, view: &View, canvas: &mut Canvas) {
    let centre = |transform: &Transform| view.project(position(transform)).map(|along| along as f32);
    if !has_shapes(world) {
        let (palette, radius) = (Palette::of(world), if world.len() > 5000 { 1.0 } else { 3.0 });
        for (transform, script) in world.query::<(&Transform, Option<&BatchScript>)>().iter() {
            let (radii, colour) = ([radius; 2], pack(palette.colour(script)));
            Figure { kind: ShapeKind::Circle, centre: centre(transform), radii, angle: 0.0, colour, opacity: 256.0 }
                .draw(canvas);
        }
        return;
    }
    let query = world.query::<(&Transform, &Shape2D)>();
    let mut shapes = Vec::from_iter(query.iter());
    shapes.sort_by(|a, b| a.1.size.total_cmp(&b.1.size));
    for (transform, &Shape2D { kind, size, color }) in shapes {
        let radii = transform.scale.to_array().map(|scale| (scale * size * view.scale as f32 / 2.0).abs());
        let (colour, opacity) = (pack([color.r, color.g, color.b]), f32::from(color.a) * 256.0 / 255.0);
        Figure { kind, centre: centre(transform), radii, angle: transform.rotation, colour, opacity }.draw(canvas);
    }
}

/// A shape, in pixels.
struct Figure {
    kind: ShapeKind,
    centre: [f32; 2],
    radii: [f32; 2],
    angle: f32,
    colour: u32,
    /// Out of 256.
    opacity: f32,
}

impl Figure {
    fn draw(mut self, canvas: &mut Canvas) {
        if !self.radii.iter().all(|&radius| radius > 0.0) {
            return;
        }
        // However far the view is, a shape stays in sight.
        self.radii = self.radii.map(|radius| radius.max(0.6));
        let [a, b] = self.radii;
        if self.kind == ShapeKind::Circle && a == b {
            return self.cover(canvas, a, |x, y| (x * x + y * y).sqrt() - a);
        }
        let (sin, cos) = self.angle.sin_cos();
        let ellipse = |x: f32, y: f32| ((x / a).hypot(y / b) - 1.0) * a.min(b);
        self.cover(canvas, a.hypot(b), |x, y| {
            let (x, y) = (x * cos - y * sin, (x * sin + y * cos).abs());
            match self.kind {
                ShapeKind::Square => (x.abs() - a).max(y - b),
                ShapeKind::Triangle => (-x - a).max(((x - a) * b + y * 2.0 * a) / b.hypot(2.0 * a)),
                ShapeKind::Ring => (ellipse(x, y) + 1.0).abs() - 1.0,
                _ => ellipse(x, y),
            }
        });
    }

    /// `distance` tells how far outside the shape a place is, given from its centre.
    #[inline]
    fn cover(&self, canvas: &mut Canvas, reach: f32, distance: impl Fn(f32, f32) -> f32) {
        let [columns, rows] = [0, 1].map(|axis| {
            let edge = |along: f32| (along as usize).min(canvas.size[axis]);
            edge(self.centre[axis] - reach + 0.5)..edge(self.centre[axis] + reach + 1.5)
        });
        for row in rows {
            let Some(pixels) = canvas.pixels[row * canvas.size[0]..].get_mut(columns.clone()) else { return };
            let (left, y) = (columns.start as f32 - self.centre[0], row as f32 - self.centre[1]);
            for (column, pixel) in (0_u16..).zip(pixels) {
                let coverage = (0.5 - distance(left + f32::from(column), y)).clamp(0.0, 1.0);
                *pixel = mix(*pixel, self.colour, (coverage * self.opacity) as u32);
            }
        }
    }
}
