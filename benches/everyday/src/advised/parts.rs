//! The components that the advice changes.

use ecs::Timer;
use ecs::prelude::*;
use everyday::parts::{self, *};
use scalar_glam::{Quat, Vec3};

/// Turns a component of a rule as written, or a row of them, into the advised rule's.
pub trait Advise {
    type Advised;

    fn advised(self) -> Self::Advised;
}

macro_rules! unchanged {
    ($($Part:ty)+) => {$(
        impl Advise for $Part {
            type Advised = Self;

            fn advised(self) -> Self {
                self
            }
        }
    )+};
}

unchanged!(Position Motion Goal Speed Mass Heading Orbit Cell Health Poison HitPoints);
unchanged!(Lifetime Shots Mood Animation Visible Level Volume);

macro_rules! rows {
    ($(($($P:ident $index:tt)+))+) => {$(
        impl<$($P: Advise),+> Advise for ($($P,)+) {
            type Advised = ($($P::Advised,)+);

            fn advised(self) -> Self::Advised {
                ($(self.$index.advised(),)+)
            }
        }
    )+};
}

rows!((A 0)(A 0 B 1)(A 0 B 1 C 2));

#[derive(Component, Clone, Copy)]
pub struct Cooldown(pub Timer);

everyday::parts! {
    Cooldown: |cooldown| [cooldown.0.remaining().as_secs_f64()];
}

impl Advise for parts::Cooldown {
    type Advised = Cooldown;

    fn advised(self) -> Cooldown {
        Cooldown(*Timer::repeating(self.period).tick(self.elapsed))
    }
}

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Colour(pub [f32; 4]);

everyday::parts! {
    Transform: |t| {
        let ([a, b, c], [d, e, f, g], [h, i, j]) = (t.translation.into(), t.rotation.into(), t.scale.into());
        [a, b, c, d, e, f, g, h, i, j]
    };
    Velocity: |velocity| velocity.0.to_array();
    Colour: |colour| colour.0;
}

impl Advise for parts::Transform {
    type Advised = Transform;

    fn advised(self) -> Transform {
        let [translation, scale] = [self.translation, self.scale].map(|vector| vector.to_array().into());
        Transform { translation, rotation: Quat::from_array(self.rotation.into()), scale }
    }
}

impl Advise for parts::Velocity {
    type Advised = Velocity;

    fn advised(self) -> Velocity {
        Velocity(self.0.to_array().into())
    }
}

impl Advise for parts::Colour {
    type Advised = Colour;

    fn advised(self) -> Colour {
        Colour(self.0)
    }
}
