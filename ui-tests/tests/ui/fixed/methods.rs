use ecs::prelude::*;

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[derive(Resource)]
struct Physics(f32);

impl Physics {
    #[system]
    fn fall(&self, vel: &mut Velocity) {
        vel.0 -= self.0;
    }
}

impl Velocity {
    #[system]
    fn damp(this: &mut Self) {
        this.0 *= 0.5;
    }
}

impl Score {
    #[exclusive]
    fn show(&self) {
        println!("{}", self.0);
    }

    #[exclusive]
    fn double(&mut self) {
        self.0 += self.0;
    }
}

#[test]
fn main() {
    Schedule::builder().add((Physics::fall, Velocity::damp, Score::show, Score::double)).build().unwrap();
}
