//! Turns a world's shapes, text and sprites into pixels, on the CPU. `ecs-script play` draws with it.
//!
//! ```
//! use ecs::World;
//! use ecs_script::draw::{Painter, View};
//! use ecs_script::{Shape2D, Transform};
//!
//! let mut world = World::new();
//! world.spawn((Transform::default(), Shape2D::default()));
//!
//! let mut painter = Painter::new(".".as_ref());
//! painter.paint(&world, &View { size: [32, 32], centre: [0.0, 0.0], scale: 1.0 });
//! assert_eq!(painter.pixels()[16 * 32 + 16] & 0xff_ffff, 0xff_ffff);
//! ```

mod figure;
mod font;
mod painter;
mod sprites;
mod stamps;
mod surface;
mod view;

pub use painter::{Painter, has_looks};
pub use view::View;
