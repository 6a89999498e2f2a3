//! The components that every script can name, and their names in scenes.

use crate::columns::{Exposed, Whole, then};
use crate::{BatchScript, Columns, Scripts};
use ecs::{Component, Registry};
use serde::{Deserialize, Serialize};

/// Where an entity is: `transform` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transform {
    /// What scripts see as `Position2D`.
    pub position: Position2D,
    /// In radians.
    pub rotation: f32,
    /// Along x and y.
    pub scale: [f32; 2],
}

impl Transform {
    /// At a position, neither rotated nor scaled.
    pub const fn from_xy(x: f32, y: f32) -> Self {
        Self { position: Position2D { x, y }, rotation: 0.0, scale: [1.0; 2] }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::from_xy(0.0, 0.0)
    }
}

/// The position inside a [`Transform`]: `[x, y]` in scenes.
#[derive(Columns, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 2]", into = "[f32; 2]")]
pub struct Position2D {
    /// Along the x axis.
    pub x: f32,
    /// Along the y axis.
    pub y: f32,
}

impl From<[f32; 2]> for Position2D {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Position2D> for [f32; 2] {
    fn from(Position2D { x, y }: Position2D) -> Self {
        [x, y]
    }
}

macro_rules! vocabulary {
    ($($(#[$doc:meta])* $name:ident = $in_scenes:literal;)*) => {
        $(
            $(#[$doc])*
            #[doc = concat!("\n\nIn scenes it is `", $in_scenes, "`, and a field that is left out is 0.")]
            #[derive(Component, Columns, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            pub struct $name {
                /// The first of its two values.
                pub x: f32,
                /// The second of its two values.
                pub y: f32,
            }
        )*

        /// The vocabulary, as scripts see it.
        pub(crate) fn catalog() -> Vec<Exposed> {
            let position = then(Whole::<Transform>::new(), |transform| &transform.position, |transform| &mut transform.position);
            vec![Exposed::new("Position2D", position), $(Exposed::new(stringify!($name), Whole::<$name>::new())),*]
        }

        /// Adds [`BatchScript`] and the built-in components to a registry, under their names in
        /// scenes, and declares [`Scripts`] transient.
        ///
        /// # Panics
        /// If the registry has given one of those names to another component.
        pub fn register(registry: &mut Registry) {
            registry.transient::<Scripts>();
            registry.component::<BatchScript>("batch_script").component::<Transform>("transform");
            $(registry.component::<$name>($in_scenes);)*
        }
    };
}

vocabulary! {
    /// Units per second.
    Velocity2D = "velocity";
    /// Units per second squared.
    Acceleration2D = "acceleration2d";
    /// The share of the velocity that is lost per second, on each axis.
    Drag2D = "drag2d";
    /// A lasting push on a body of mass 1.
    Force2D = "force2d";
    /// A lasting push from the surroundings, which adds to the force.
    Wind2D = "wind2d";
    /// A change of velocity that is applied once, and then set to zero.
    Impulse2D = "impulse2d";
    /// Turning: `x` is the angular acceleration, and `y` the angular velocity that it builds up.
    Torque2D = "torque2d";
}
