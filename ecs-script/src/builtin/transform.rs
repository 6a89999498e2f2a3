//! Where an entity is. Scripts see the one component `Transform` as three.

use crate::columns::exposed::Exposed;
use crate::columns::shape::Shape;
use crate::columns::{Columns, FieldTable};
use ecs::glam::Vec2;
use std::mem::offset_of;
use std::sync::LazyLock;

/// Where an entity is: `transform` in scenes.
pub use ecs::transform::Transform2D as Transform;

// SAFETY: each scalar is an `f32` at its own offset, and the `repr(C)` of a `Vec2` puts its two side by side.
unsafe impl Columns for Transform {
    fn describe(offset: usize, table: &mut FieldTable) -> Shape {
        let mut float = |name: &str, at: usize| (name.to_owned(), f32::describe(offset + at, table));
        let axes = [("x", offset_of!(Vec2, x)), ("y", offset_of!(Vec2, y))];
        let position = Shape::Fields(axes.map(|(name, at)| float(name, offset_of!(Self, position) + at)).into());
        let rotation = float("rotation", offset_of!(Self, rotation));
        let scale = <[f32; 2]>::describe(offset + offset_of!(Self, scale), table);
        Shape::Fields(vec![("position".to_owned(), position), rotation, ("scale".to_owned(), scale)])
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
