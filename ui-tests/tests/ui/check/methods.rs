//! Receivers that are no borrowed resource.

use ecs::prelude::*;

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

struct Physics(f32);

impl Physics {
    #[system]
    fn fall(&self, vel: &mut Velocity) { //~
        vel.0 -= self.0;
    }
}

impl Velocity {
    #[system]
    fn damp(&mut self) { //~
        self.0 *= 0.5;
    }
}

impl Score {
    #[exclusive]
    fn show(self) { //~
        println!("{}", self.0);
    }

    #[exclusive]
    fn double(&mut self, old: Res<Score>) { //~
        self.0 += old.0;
    }
}

fn main() {
    Schedule::builder().add((Physics::fall, Velocity::damp, Score::show, Score::double)).build().unwrap();
}
