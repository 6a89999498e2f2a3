//! A frame of a game as pixels, and as a PNG file.

use crate::error::Result;
use crate::plot::{self, Palette, position};
use ecs::World;
use ecs_script::draw::{Painter, View, has_looks};
use ecs_script::{BatchScript, Transform};

/// The size of a picture, and of a new window.
pub const SIZE: [usize; 2] = [1024, 768];

/// A world that does not say how it looks gets a dot for each entity, coloured by script.
pub fn paint(world: &World, view: &View, painter: &mut Painter) {
    painter.paint(world, view);
    if !has_looks(world) {
        let (palette, entities) = (Palette::of(world), world.query::<(&Transform, Option<&BatchScript>)>());
        let dots =
            entities.iter().map(|(transform, script)| (view.project(position(transform)), palette.colour(script)));
        painter.dots(if world.len() > 5000 { 1.0 } else { 3.0 }, dots);
    }
}

/// Returns the bytes of a PNG file.
pub fn png(world: &World, painter: &mut Painter) -> Result<Vec<u8>> {
    match View::of_camera(world, SIZE).or_else(|| has_looks(world).then(|| View::around_crowd(world, SIZE))) {
        Some(view) => paint(world, &view, painter),
        None => plot::paint(world, painter),
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIZE[0] as u32, SIZE[1] as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    let channels = painter.pixels().iter().map(|pixel| pixel.to_ne_bytes()).flat_map(|[b, g, r, _]| [r, g, b]);
    writer.write_image_data(&Vec::from_iter(channels))?;
    writer.finish()?;
    Ok(bytes)
}
