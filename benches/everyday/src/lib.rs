//! The game that the rules of the `everyday` benchmark are part of, on `ecs` and on hecs.
//!
//! The rules themselves are in the program, as a game's would be.

mod dice;
mod game;
pub mod on_ecs;
pub mod on_hecs;
pub mod on_transform;
pub mod parts;
pub mod water;

pub use dice::Dice;
pub use game::{Game, Likeness, Part, Row};

/// Writes a rule once for both libraries, as a module of its name.
///
/// The module has the system, `row` for an entity's components, and `on_hecs` for a game with the same
/// body. The parameters after the `;` are services: on hecs they are the fields of that name in
/// [`on_hecs::Services`]. With `also: on_transform`, an inner module of that name has the same system on the types of
/// [`on_transform`].
#[macro_export]
macro_rules! rule {
    (@system [] $($system:tt)+) => { $($system)+ };
    (@system [on_transform] $($system:tt)+) => {
        $($system)+

        #[allow(unused_imports)]
        pub mod on_transform {
            use super::*;
            use ecs::glam::{Quat, Vec2, Vec3, Vec3Swizzles as _};
            use ecs::transform::Transform;
            use $crate::on_transform::{Camera, Motion, Position, Velocity};

            $($system)+
        }
    };
    (
        $(also: $also:ident)?
        row: |$dice:ident| -> $Row:ty $row:block
        #[$system:ident $((Without<$Without:ty>))?]
        fn $name:ident($($part:ident: $Part:ty),+ $(; $($($service:ident)+: $Service:ty),+)?) $body:block
    ) => {
        #[allow(missing_docs)]
        pub mod $name {
            use super::*;

            pub fn row($dice: &mut $crate::Dice) -> $Row $row

            $crate::rule! {
                @system [$($also)?]
                #[$system $((Without<$Without>))?]
                pub fn $name($($part: $Part),+ $(, $($($service)+: $Service),+)?) $body
            }

            #[allow(unused_imports, unused_mut)]
            pub fn on_hecs(setup: bench_kit::Setup) -> Box<dyn $crate::Game> {
                use hecs::Entity;
                $crate::on_hecs::game(setup, row, |world, services| {
                    let $crate::on_hecs::Services { $($($($service)+,)+)? .. } = services;
                    let rows = world.query_mut::<($($Part,)+)>()$(.without::<&$Without>())?;
                    rows.into_iter().for_each(|($($part,)+)| $body);
                })
            }
        }
    };
}
