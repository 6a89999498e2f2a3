//! A picture of where the entities are: a dot each, coloured by script, with a tail that shows
//! which way it is moving. The view fits them all, and y points up.

use crate::Result;
use crate::canvas::{Canvas, Colour, SIZE, View, pack};
use ecs::World;
use ecs_script::{BatchScript, Transform, Velocity2D};
use std::collections::BTreeSet;

const AXES: Colour = [48, 56, 70];
const UNSCRIPTED: Colour = [200, 200, 200];
const COLOURS: [Colour; 6] =
    [[255, 176, 59], [86, 180, 233], [94, 214, 150], [240, 120, 170], [240, 228, 66], [170, 140, 255]];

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

    pub fn colour(&self, script: Option<&BatchScript>) -> Colour {
        let index = script.and_then(|script| self.0.binary_search(&script.path()).ok());
        index.map_or(UNSCRIPTED, |index| COLOURS[index % COLOURS.len()])
    }
}

pub fn position(transform: &Transform) -> [f64; 2] {
    [transform.position.x, transform.position.y].map(f64::from)
}

/// Returns the bytes of a PNG file.
pub fn png(world: &World) -> Result<Vec<u8>> {
    let query = world.query::<(&Transform, Option<&Velocity2D>, Option<&BatchScript>)>();
    let view = View::around(query.iter().map(|(transform, ..)| position(transform)), SIZE, 1e-6);
    let palette = Palette::of(world);
    // Big dots would hide the shape of a crowd.
    let (radius, tail) = if query.iter().count() > 5000 { (1.0, 0) } else { (3.0, 14) };

    let mut canvas = Canvas::new(SIZE);
    let [origin_x, origin_y] = view.project([0.0; 2]);
    (0..SIZE[0]).for_each(|x| blend(&mut canvas, x as f64, origin_y, AXES, 1.0));
    (0..SIZE[1]).for_each(|y| blend(&mut canvas, origin_x, y as f64, AXES, 1.0));
    for (transform, velocity, script) in query.iter() {
        let (colour, [x, y]) = (palette.colour(script), view.project(position(transform)));
        if let Some(velocity) = velocity.filter(|velocity| **velocity != Velocity2D::default()) {
            let (sin, cos) = f64::from(velocity.y.atan2(velocity.x)).sin_cos();
            for step in (0..tail).map(f64::from) {
                dot(&mut canvas, x - cos * step, y + sin * step, 1.0, colour, 0.6 * (1.0 - step / f64::from(tail)));
            }
        }
        dot(&mut canvas, x, y, radius, colour, 1.0);
    }
    canvas.encode()
}

fn blend(canvas: &mut Canvas, x: f64, y: f64, colour: Colour, opacity: f64) {
    if (0.0..SIZE[0] as f64).contains(&x) && (0.0..SIZE[1] as f64).contains(&y) {
        let pixel = &mut canvas.pixels[y as usize * SIZE[0] + x as usize];
        let [_, old @ ..] = pixel.to_be_bytes();
        let channel =
            |at: usize| (f64::from(old[at]) * (1.0 - opacity) + f64::from(colour[at]) * opacity).round() as u8;
        *pixel = pack([0, 1, 2].map(channel));
    }
}

fn dot(canvas: &mut Canvas, x: f64, y: f64, radius: f64, colour: Colour, opacity: f64) {
    let reach = radius.ceil() as i32;
    for row in (-reach..=reach).map(|offset| y.round() + f64::from(offset)) {
        for column in (-reach..=reach).map(|offset| x.round() + f64::from(offset)) {
            let coverage = (radius + 0.5 - (column - x).hypot(row - y)).clamp(0.0, 1.0);
            blend(canvas, column, row, colour, coverage * opacity);
        }
    }
}
