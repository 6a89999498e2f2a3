//! A picture of where the entities are: a dot each, coloured by script, with a tail that shows
//! which way it is moving. The view fits them all, and y points up.

use crate::Result;
use ecs::World;
use ecs_script::{BatchScript, Transform, Velocity2D};
use std::collections::BTreeSet;

const WIDTH: u32 = 1024;
const HEIGHT: u32 = 768;
const MARGIN: f64 = 32.0;

type Colour = [u8; 3];
const BACKGROUND: Colour = [16, 20, 28];
const AXES: Colour = [48, 56, 70];
const UNSCRIPTED: Colour = [200, 200, 200];
/// For scripts, in the order of their paths.
const PALETTE: [Colour; 6] =
    [[255, 176, 59], [86, 180, 233], [94, 214, 150], [240, 120, 170], [240, 228, 66], [170, 140, 255]];

/// Returns the bytes of a PNG file.
pub fn png(world: &World) -> Result<Vec<u8>> {
    let query = world.query::<(&Transform, Option<&Velocity2D>, Option<&BatchScript>)>();
    let position = |transform: &Transform| [transform.position.x, transform.position.y].map(f64::from);
    let view = View::around(query.iter().map(|(transform, ..)| position(transform)));
    let paths: BTreeSet<&str> = query.iter().filter_map(|(.., script)| script.map(BatchScript::path)).collect();
    let paths = Vec::from_iter(paths);
    // Big dots would hide the shape of a crowd.
    let (radius, tail) = if query.iter().count() > 5000 { (1.0, 0) } else { (3.0, 14) };

    let mut canvas = Canvas(vec![BACKGROUND; (WIDTH * HEIGHT) as usize]);
    let [origin_x, origin_y] = view.project([0.0; 2]);
    (0..WIDTH).for_each(|x| canvas.blend(x.into(), origin_y, AXES, 1.0));
    (0..HEIGHT).for_each(|y| canvas.blend(origin_x, y.into(), AXES, 1.0));
    for (transform, velocity, script) in query.iter() {
        let index = script.and_then(|script| paths.binary_search(&script.path()).ok());
        let colour = index.map_or(UNSCRIPTED, |index| PALETTE[index % PALETTE.len()]);
        let [x, y] = view.project(position(transform));
        if let Some(velocity) = velocity.filter(|velocity| **velocity != Velocity2D::default()) {
            let (sin, cos) = f64::from(velocity.y.atan2(velocity.x)).sin_cos();
            for step in (0..tail).map(f64::from) {
                canvas.dot(x - cos * step, y + sin * step, 1.0, colour, 0.6 * (1.0 - step / f64::from(tail)));
            }
        }
        canvas.dot(x, y, radius, colour, 1.0);
    }
    canvas.encode()
}

/// Maps the world to pixels, at one scale on both axes.
struct View {
    centre: [f64; 2],
    scale: f64,
}

impl View {
    fn around(points: impl Iterator<Item = [f64; 2]>) -> Self {
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        for point in points.filter(|point| point.iter().all(|value| value.is_finite())) {
            low = [low[0].min(point[0]), low[1].min(point[1])];
            high = [high[0].max(point[0]), high[1].max(point[1])];
        }
        if low[0] > high[0] {
            return Self { centre: [0.0; 2], scale: 1.0 };
        }
        let fit = |pixels: u32, axis: usize| (f64::from(pixels) - 2.0 * MARGIN) / (high[axis] - low[axis]).max(1e-6);
        Self { centre: [0, 1].map(|axis| low[axis].midpoint(high[axis])), scale: fit(WIDTH, 0).min(fit(HEIGHT, 1)) }
    }

    fn project(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [
            f64::from(WIDTH / 2) + (x - self.centre[0]) * self.scale,
            f64::from(HEIGHT / 2) - (y - self.centre[1]) * self.scale,
        ]
    }
}

struct Canvas(Vec<Colour>);

impl Canvas {
    fn blend(&mut self, x: f64, y: f64, colour: Colour, opacity: f64) {
        if (0.0..f64::from(WIDTH)).contains(&x) && (0.0..f64::from(HEIGHT)).contains(&y) {
            let pixel = &mut self.0[y as usize * WIDTH as usize + x as usize];
            for (old, new) in pixel.iter_mut().zip(colour) {
                *old = (f64::from(*old) * (1.0 - opacity) + f64::from(new) * opacity).round() as u8;
            }
        }
    }

    fn dot(&mut self, x: f64, y: f64, radius: f64, colour: Colour, opacity: f64) {
        let reach = radius.ceil() as i32;
        for row in (-reach..=reach).map(|offset| y.round() + f64::from(offset)) {
            for column in (-reach..=reach).map(|offset| x.round() + f64::from(offset)) {
                let coverage = (radius + 0.5 - (column - x).hypot(row - y)).clamp(0.0, 1.0);
                self.blend(column, row, colour, coverage * opacity);
            }
        }
    }

    fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, WIDTH, HEIGHT);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.0.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
