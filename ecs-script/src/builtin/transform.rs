//! Where an entity is. Scripts see the one component `Transform` as three.

use crate::columns::exposed::Exposed;
use ecs::Component;
use ecs_macros::Columns;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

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
    let whole = Exposed::with_default::<Transform>("Transform");
    [
        whole.part("Position2D", &[("x", "position.x"), ("y", "position.y")]),
        whole.part("Rotation2D", &[("angle", "rotation")]),
        whole.part("Scale2D", &[("x", "scale[0]"), ("y", "scale[1]")]),
    ]
}

/// Whether a script that writes this component moves its entities itself.
pub(crate) fn holds_position(exposed: &Exposed) -> bool {
    static POSITION: LazyLock<Exposed> = LazyLock::new(|| parts_of_transform()[0].clone());
    POSITION.shares_values_with(exposed)
}
