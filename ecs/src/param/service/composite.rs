//! Structs of services. The derive writes only safe code, which takes what a tuple of the fields would get.

use crate::param::state::Discovery;
use crate::param::steps::Param;
use std::marker::PhantomData;

/// A type that a system can take. Derive it for a struct of services with one lifetime.
///
/// ```
/// # use ecs::{SystemParam, prelude::*};
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(Resource)] struct Score(usize);
/// #[derive(SystemParam)]
/// struct Census<'w> {
///     living: Query<'w, &'static Health>,
///     score: ResMut<'w, Score>,
/// }
///
/// #[exclusive]
/// fn count(mut census: Census) {
///     census.score.0 = census.living.iter().count();
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "give each type parameter in it the bound that its use needs, such as `T: Component` for `&T`"
)]
pub trait SystemParam: 'static {
    #[doc(hidden)]
    type Param: Param;
}

impl<P: Param> SystemParam for P {
    type Param = P;
}

/// What a call gets for a parameter.
pub type ItemOf<'a, P> = <P as Param>::Item<'a>;

/// A struct that derives [`SystemParam`], with `'static` for its lifetime.
#[allow(missing_docs)]
pub trait Fields: 'static {
    /// A tuple.
    type Params: Param;
    type Item<'a>;
    const DISCOVERIES: &'static [Discovery];
    fn assemble(fields: ItemOf<'_, Self::Params>) -> Self::Item<'_>;
}

/// The parameter that such a struct stands for.
pub struct Composite<S>(PhantomData<S>);
