//! The components that [`native_motion`](crate::native_motion) integrates. Each is two numbers.

use crate::columns::exposed::Exposed;
use ecs::{Component, Registry};
use ecs_macros::Columns;
use serde::{Deserialize, Serialize};

macro_rules! components {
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

        pub(super) fn expose() -> Vec<Exposed> {
            vec![$(Exposed::with_default::<$name>(stringify!($name))),*]
        }

        pub(super) fn register(registry: &mut Registry) {
            $(registry.component::<$name>($in_scenes);)*
        }
    };
}

components! {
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
