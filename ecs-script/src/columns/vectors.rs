//! Columns for glam's types.

use super::exposed::ColumnList;
use super::lens::Lens;
use super::shape::Shape;
use super::{Columns, field};

macro_rules! vectors {
    ($($vector:ident),* => $fields:tt) => {
        $(vectors!(@one $vector $fields);)*
    };
    (@one $vector:ident [$($field:ident)*]) => {
        impl Columns for glam::$vector {
            fn describe<L: Lens<Target = Self>>(lens: L, columns: &mut ColumnList) -> Shape {
                Shape::Fields(vec![$(
                    (stringify!($field).to_owned(), field(lens, columns, |v| &v.$field, |v| &mut v.$field)),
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
