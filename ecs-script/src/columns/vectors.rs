//! Columns for glam's types.

use super::shape::Shape;
use super::{Columns, FieldTable};
use std::ptr;

/// Describes `part`, which lies inside `whole`. `offset_of!` cannot reach the fields of glam's SIMD types, which are
/// behind a `Deref`.
fn describe_part<V, F: Columns>(whole: &V, part: &F, offset: usize, table: &mut FieldTable) -> Shape {
    let within = ptr::from_ref(part).addr().wrapping_sub(ptr::from_ref(whole).addr());
    assert!(within <= size_of::<V>() - size_of::<F>(), "a field of a vector lies inside it");
    F::describe(offset + within, table)
}

macro_rules! vectors {
    ($($vector:ident),* => $fields:tt) => {
        $(vectors!(@one $vector $fields);)*
    };
    (@one $vector:ident [$($field:ident)*]) => {
        // SAFETY: each field is described by its own type, at the offset that it has in a sample.
        unsafe impl Columns for glam::$vector {
            fn describe(offset: usize, table: &mut FieldTable) -> Shape {
                let sample = Self::default();
                Shape::Fields(vec![$(
                    (stringify!($field).to_owned(), describe_part(&sample, &sample.$field, offset, table)),
                )*])
            }
        }
    };
}

vectors!(Vec2, DVec2, BVec2, IVec2, UVec2, I8Vec2, U8Vec2, I16Vec2, U16Vec2, I64Vec2, U64Vec2 => [x y]);
vectors!(Vec3, DVec3, BVec3, IVec3, UVec3, I8Vec3, U8Vec3, I16Vec3, U16Vec3, I64Vec3, U64Vec3 => [x y z]);
vectors!(Vec4, DVec4, BVec4, IVec4, UVec4, I8Vec4, U8Vec4, I16Vec4, U16Vec4, I64Vec4, U64Vec4 => [x y z w]);
vectors!(Vec3A => [x y z]);
vectors!(Quat, DQuat => [x y z w]);
