//! Which part of the world is shown.

use crate::builtin::look::{Camera2D, Shape2D, Sprite2D, Text2D};
use crate::builtin::placement::Placer;
use crate::builtin::transform::Transform;
use ecs::prelude::*;

/// The most entities that decide where the crowd is.
const SAMPLES: usize = 1024;

/// Maps the world to pixels, at one scale on both axes and with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The width and the height in pixels. At most 16,384 of each are drawn.
    pub size: [usize; 2],
    /// The place in the world that is in the middle.
    pub centre: [f64; 2],
    /// Pixels for each unit of the world.
    pub scale: f64,
}

impl View {
    /// The view of the first camera that has a sound size and place.
    pub fn of_camera(world: &World, size: [usize; 2]) -> Option<Self> {
        world.query::<(Entity, &Camera2D, Option<&Transform>)>().iter().find_map(|(entity, camera, transform)| {
            let centre = position(&Placer::new(world).place(entity, transform.copied().unwrap_or_default()));
            let scale = (size[0] as f64 / f64::from(camera.width)).min(size[1] as f64 / f64::from(camera.height));
            let is_sound = scale.is_normal() && scale > 0.0 && (centre[0] + centre[1]).is_finite();
            is_sound.then_some(Self { size, centre, scale })
        })
    }

    /// A view of what is drawn, or else of all entities, but for those that are far outside the bulk of them.
    pub fn around_crowd(world: &World, size: [usize; 2]) -> Self {
        let mut placer = Placer::new(world);
        let mut place = |(entity, own): (Entity, &Transform)| position(&placer.place(entity, *own));
        let drawn = world.query_filtered::<(Entity, &Transform), Or<(With<Shape2D>, With<Sprite2D>, With<Text2D>)>>();
        let mut points = Vec::from_iter(drawn.iter().map(&mut place));
        if points.is_empty() {
            points.extend(world.query::<(Entity, &Transform)>().iter().map(place));
        }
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
        Self::around(points.iter().filter(|point| distance(point) <= reach).copied(), size, 10.0)
    }

    /// Fits all the finite points, as if they were at least `least` apart on each axis.
    pub fn around(points: impl Iterator<Item = [f64; 2]>, size: [usize; 2], least: f64) -> Self {
        const MARGIN: f64 = 32.0;
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        for point in points.filter(|point| point.iter().all(|value| value.is_finite())) {
            low = [low[0].min(point[0]), low[1].min(point[1])];
            high = [high[0].max(point[0]), high[1].max(point[1])];
        }
        if low[0] > high[0] {
            return Self { size, centre: [0.0; 2], scale: 1.0 };
        }
        let fit = |axis: usize| (size[axis] as f64 - 2.0 * MARGIN).max(1.0) / (high[axis] - low[axis]).max(least);
        Self { size, centre: [0, 1].map(|axis| low[axis].midpoint(high[axis])), scale: fit(0).min(fit(1)) }
    }

    /// The column and the row of a place in the world. Whole numbers are the middles of pixels.
    #[inline]
    pub fn project(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [middle_x, middle_y] = self.size.map(|pixels| (pixels / 2) as f64);
        [middle_x + (x - self.centre[0]) * self.scale, middle_y - (y - self.centre[1]) * self.scale]
    }

    /// The reverse of [`project`](Self::project), as for the pointer.
    pub fn unproject(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [middle_x, middle_y] = self.size.map(|pixels| (pixels / 2) as f64);
        [self.centre[0] + (x - middle_x) / self.scale, self.centre[1] - (y - middle_y) / self.scale]
    }
}

#[inline]
pub(super) fn position(transform: &Transform) -> [f64; 2] {
    [transform.position.x, transform.position.y].map(f64::from)
}
