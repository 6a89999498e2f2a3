//! Components as columns: how a struct splits into them, and the copies to and from the world.

pub(crate) mod access;
pub(crate) mod catalog;
pub(crate) mod exposed;
pub(crate) mod lens;
pub(crate) mod record;
pub(crate) mod scalar;
pub(crate) mod segment;
pub(crate) mod shape;
pub(crate) mod terms;
#[cfg(feature = "glam")]
mod vectors;

use crate::columns::access::column_of;
use crate::columns::exposed::ColumnList;
use crate::columns::lens::{Lens, then};
use crate::columns::shape::Shape;

/// A type that scripts see as columns, one for each number or flag inside it. Derive it.
///
/// Fields may be floats, integers, `bool`, `Entity`, arrays, glam's vectors and quaternions, and other types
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a column of a script",
    label = "not a float, an integer, a bool, or made of those",
    note = "derive `Columns` for `{Self}` if it is a struct of yours, or mark the field `#[columns(skip)]`"
)]
pub trait Columns: 'static {
    /// Adds the columns of the value that `lens` finds in a component.
    #[doc(hidden)]
    fn describe<L: Lens<Target = Self>>(lens: L, columns: &mut ColumnList) -> Shape;
}

/// Adds the columns of one field.
pub fn field<F: Columns, L: Lens>(
    lens: L,
    columns: &mut ColumnList,
    get: impl Fn(&L::Target) -> &F + Copy + Send + Sync + 'static,
    get_mut: impl Fn(&mut L::Target) -> &mut F + Copy + Send + Sync + 'static,
) -> Shape {
    F::describe(then(lens, get, get_mut), columns)
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Columns for $scalar {
            fn describe<L: Lens<Target = Self>>(lens: L, columns: &mut ColumnList) -> Shape {
                columns.push(column_of(lens))
            }
        }
    )*};
}

scalars!(f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, bool, ecs::Entity);

impl<T: Columns, const N: usize> Columns for [T; N] {
    fn describe<L: Lens<Target = Self>>(lens: L, columns: &mut ColumnList) -> Shape {
        let item = |index: usize| field(lens, columns, move |array| &array[index], move |array| &mut array[index]);
        Shape::Items((0..N).map(item).collect())
    }
}
