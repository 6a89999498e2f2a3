//! Where an entity is. Scripts see the one component `Transform` as three.

use crate::columns::exposed::Exposed;
use crate::columns::field;
use crate::columns::lens::{Whole, then};
use crate::columns::shape::Shape;
use ecs::Component;
use ecs_macros::Columns;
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

/// `Position2D`, `Rotation2D` and `Scale2D`.
pub(super) fn parts_of_transform() -> [Exposed; 3] {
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
