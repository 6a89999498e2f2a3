//! A picture of where the entities are: a dot each, coloured by script, with a tail that shows
//! which way it is moving. The view fits them all, and y points up.

use crate::picture::SIZE;
use ecs::World;
use ecs_script::draw::{Painter, View};
use ecs_script::{BatchScript, ShapeColor, Transform, Velocity2D};
use std::collections::BTreeSet;

const AXES: ShapeColor = opaque(0x30_3846);
const UNSCRIPTED: ShapeColor = opaque(0xc8_c8c8);
const COLOURS: [u32; 6] = [0xff_b03b, 0x56_b4e9, 0x5e_d696, 0xf0_78aa, 0xf0_e442, 0xaa_8cff];

/// From `0xrrggbb`.
pub const fn opaque(colour: u32) -> ShapeColor {
    let [_, r, g, b] = colour.to_be_bytes();
    ShapeColor { r, g, b, a: 255 }
}

/// Gives scripts their colours in the order of their paths.
pub struct Palette<'w>(Vec<&'w str>);

impl<'w> Palette<'w> {
    pub fn of(world: &'w World) -> Self {
        let placed = world.archetypes().filter(|archetype| archetype.has::<Transform>());
        let scripts = placed.filter_map(|archetype| archetype.column::<BatchScript>()).flatten();
        let mut paths = BTreeSet::new();
        scripts.for_each(|script| _ = paths.insert(script.path()));
        Self(Vec::from_iter(paths))
    }

    pub fn colour(&self, script: Option<&BatchScript>) -> ShapeColor {
        let index = script.and_then(|script| self.0.binary_search(&script.path()).ok());
        index.map_or(UNSCRIPTED, |index| opaque(COLOURS[index % COLOURS.len()]))
    }
}

pub fn position(transform: &Transform) -> [f64; 2] {
    [transform.position.x, transform.position.y].map(f64::from)
}

pub fn paint(world: &World, painter: &mut Painter) {
    let query = world.query::<(&Transform, Option<&Velocity2D>, Option<&BatchScript>)>();
    let view = View::around(query.iter().map(|(transform, ..)| position(transform)), SIZE, 1e-6);
    let palette = Palette::of(world);
    // Big dots would hide the shape of a crowd.
    let (radius, tail) = if query.iter().count() > 5000 { (1.0, 0) } else { (3.0, 14) };

    painter.paint(world, &view);
    let [origin_x, origin_y] = view.project([0.0; 2]).map(f64::round);
    let axes = (0..SIZE[0]).map(|x| [x as f64, origin_y]).chain((0..SIZE[1]).map(|y| [origin_x, y as f64]));
    painter.dots(0.6, axes.map(|pixel| (pixel, AXES)));

    let (mut heads, mut tails) = (Vec::new(), Vec::new());
    for (transform, velocity, script) in query.iter() {
        let (colour, [x, y]) = (palette.colour(script), view.project(position(transform)));
        if let Some(velocity) = velocity.filter(|velocity| **velocity != Velocity2D::default()) {
            let (sin, cos) = f64::from(velocity.y.atan2(velocity.x)).sin_cos();
            for step in (0..tail).map(f64::from) {
                let a = (150.0 * (1.0 - step / f64::from(tail))) as u8;
                tails.push(([x - cos * step, y + sin * step], ShapeColor { a, ..colour }));
            }
        }
        heads.push(([x, y], colour));
    }
    painter.dots(1.0, tails.into_iter());
    painter.dots(radius, heads.into_iter());
}
