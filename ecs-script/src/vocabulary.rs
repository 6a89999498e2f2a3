//! The components that every script can name, and their names in scenes.

use crate::columns::{Exposed, Shape, Whole, field, then};
use crate::declared::{DATA, Mail, TYPES};
use crate::progress::KeptProgress;
use crate::shared::SharedIds;
use crate::{BatchScript, Camera2D, Columns, ScriptData, ScriptInput, ScriptShared, ScriptTypes, Shape2D};
use ecs::{Component, Registry};
use serde::{Deserialize, Serialize};

/// Where an entity is: `transform` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transform {
    /// What scripts see as `Position2D`.
    pub position: Position2D,
    /// In radians. Scripts see it as `Rotation2D.angle`.
    pub rotation: f32,
    /// Along x and y. Scripts see it as `Scale2D`.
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

fn parts_of_transform() -> [Exposed; 3] {
    let whole = Whole::<Transform>::new();
    let position = Exposed::new("Position2D", then(whole, |it| &it.position, |it| &mut it.position));
    let rotation = Exposed::describe::<Transform>("Rotation2D", |columns| {
        Shape::Fields(vec![("angle".to_owned(), field(whole, columns, |it| &it.rotation, |it| &mut it.rotation))])
    });
    let scale = Exposed::describe::<Transform>("Scale2D", |columns| {
        Shape::Fields(vec![
            ("x".to_owned(), field(whole, columns, |it| &it.scale[0], |it| &mut it.scale[0])),
            ("y".to_owned(), field(whole, columns, |it| &it.scale[1], |it| &mut it.scale[1])),
        ])
    });
    [position, rotation, scale].map(|part| part.into_part().with_default::<Transform>())
}

/// Whether a script that writes this component moves its entities itself.
pub(crate) fn holds_position(exposed: &Exposed) -> bool {
    let [position, ..] = parts_of_transform();
    position.shares_values_with(exposed)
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
            let [position, rotation, scale] = parts_of_transform();
            vec![
                position,
                $(Exposed::new(stringify!($name), Whole::<$name>::new()).with_default::<$name>(),)*
                rotation,
                scale,
                Exposed::new("Shape2D", Whole::<Shape2D>::new()).with_default::<Shape2D>(),
                Exposed::new("Camera2D", Whole::<Camera2D>::new()).with_default::<Camera2D>(),
            ]
        }

        /// Whether scripts or scenes give the name a meaning of their own.
        pub(crate) fn is_built_in(name: &str) -> bool {
            ["state", "batch_script", "transform", $($in_scenes),*].contains(&name)
                || name.starts_with("script::")
                || name.starts_with("ecs::")
                || catalog().iter().any(|exposed| exposed.name == name)
        }

        /// Adds [`BatchScript`] and the built-in components and resources to a registry, under their
        /// names in scenes.
        ///
        /// # Panics
        /// If the registry has given one of those names to another component.
        pub fn register(registry: &mut Registry) {
            registry.resource::<ScriptInput>("script::input").resource::<KeptProgress>("script::progress");
            registry.resource::<SharedIds>("script::shared_ids");
            registry.resource::<ScriptTypes>(TYPES).component::<ScriptData>(DATA);
            registry.resource::<ScriptShared>("script::shared").resource::<Mail>("script::events");
            registry.component::<Shape2D>("script::shape").component::<Camera2D>("script::camera");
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
