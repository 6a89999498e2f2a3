//! Components as columns: how a struct splits into them, which rows match a query, and the copies to and from the
//! world.

pub(crate) mod aligned;
pub(crate) mod catalog;
pub(crate) mod copy;
pub(crate) mod exposed;
pub(crate) mod scalar;
pub(crate) mod segment;
pub(crate) mod shape;
pub(crate) mod terms;
#[cfg(feature = "glam")]
mod vectors;

use crate::columns::shape::Shape;
use ecs::ScalarType;

/// A type that scripts see as columns, one for each number or flag inside it. Derive it.
///
/// Fields may be floats, integers, `bool`, `Entity`, `ShortText`, arrays, glam's vectors and quaternions, and other types
/// that derive `Columns`. Mark any other field `#[columns(skip)]`: scripts do not see it, and it
/// keeps its value.
///
/// ```
/// use ecs::prelude::*;
/// use ecs_script::{Columns, Scripts};
///
/// #[derive(Component, Columns)]
/// struct Unit {
///     health: i32,        // q.read.Unit.health
///     ammo: [u8; 2],      // q.read.Unit.ammo[0] in JavaScript, [1] in Lua
///     #[columns(skip)]
///     name: String,
/// }
///
/// let scripts = Scripts::builder(".").expose::<Unit>("Unit").build()?;
/// # Ok::<(), ecs_script::SetupError>(())
/// ```
///
/// A tuple struct is indexed like an array, except that one with a single field stands for that
/// field. If this crate goes by another name, add `#[columns(crate = path)]` to the struct.
///
/// # Safety
/// Only the derive implements it outside this crate. `describe` must add only scalars that lie within a `Self` at
/// `offset`, each with its true type and aligned for that, since scripts read and overwrite those bytes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a column of a script",
    label = "not a float, an integer, a bool, or made of those",
    note = "derive `Columns` for `{Self}` if it is a struct of yours, or mark the field `#[columns(skip)]`"
)]
pub unsafe trait Columns: 'static {
    /// Adds the scalars of a `Self` that lies `offset` bytes into a component.
    #[doc(hidden)]
    fn describe(offset: usize, table: &mut FieldTable) -> Shape;
}

/// The offset and the type of each column of a component, while [`Columns::describe`] collects them.
pub struct FieldTable(Vec<(usize, ScalarType)>);

/// Describes a struct's field. The unused function makes the compiler confirm that the field is an `F`.
pub fn describe_field<S, F: Columns>(_: fn(&S) -> *const F, offset: usize, table: &mut FieldTable) -> Shape {
    F::describe(offset, table)
}

macro_rules! scalars {
    ($($scalar:ty => $kind:expr),*) => {$(
        // SAFETY: the one scalar is the value itself, and the list below gives its type.
        unsafe impl Columns for $scalar {
            fn describe(offset: usize, table: &mut FieldTable) -> Shape {
                use ScalarType::*;
                table.0.push((offset, $kind));
                Shape::Column(table.0.len() - 1)
            }
        }
    )*};
}

scalars!(
    f32 => F32, f64 => F64, bool => Bool, ecs::Entity => Entity, ecs::ShortText => Text,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => if size_of::<Self>() == 8 { I64 } else { I32 },
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => if size_of::<Self>() == 8 { U64 } else { U32 }
);

// SAFETY: the items of an array lie one after another, each `size_of::<T>()` bytes long.
unsafe impl<T: Columns, const N: usize> Columns for [T; N] {
    fn describe(offset: usize, table: &mut FieldTable) -> Shape {
        Shape::Items((0..N).map(|index| T::describe(offset + index * size_of::<T>(), table)).collect())
    }
}
