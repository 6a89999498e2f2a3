//! The components that the advice changes.

use std::time::Duration;

use ecs::glam::Vec3;
use ecs::prelude::*;
use ecs::transform::Transform;
use everyday::on_transform::Port;
use everyday::parts::{self, *};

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

unchanged!(Position Motion Goal Speed Mass Heading Cell Health Poison HitPoints);
unchanged!(Lifetime Shots Mood Visible Level Volume);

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

/// In nanoseconds.
#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Cooldown {
    pub elapsed: u64,
    pub period: u64,
}

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Orbit {
    pub radius: f32,
    pub angle: f32,
    pub speed: f32,
}

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Animation {
    pub seconds: f32,
    pub frame: u32,
    pub frames: u32,
}

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Colour(pub [f32; 4]);

everyday::parts! {
    Velocity: |velocity| velocity.0.to_array();
    Colour: |colour| colour.0;
    Cooldown: |cooldown| [Duration::from_nanos(cooldown.period - cooldown.elapsed).as_secs_f64()];
    Orbit: |orbit| [orbit.radius, orbit.angle, orbit.speed];
    Animation: |animation| [animation.seconds, animation.frame as f32];
}

impl Advise for parts::Transform {
    type Advised = Transform;

    fn advised(self) -> Transform {
        self.ported()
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

impl Advise for parts::Cooldown {
    type Advised = Cooldown;

    fn advised(self) -> Cooldown {
        Cooldown { elapsed: self.elapsed.as_nanos() as u64, period: self.period.as_nanos() as u64 }
    }
}

impl Advise for parts::Orbit {
    type Advised = Orbit;

    fn advised(self) -> Orbit {
        Orbit { radius: self.radius, angle: self.angle, speed: self.speed }
    }
}

impl Advise for parts::Animation {
    type Advised = Animation;

    fn advised(self) -> Animation {
        Animation { seconds: self.seconds, frame: self.frame, frames: self.frames }
    }
}
