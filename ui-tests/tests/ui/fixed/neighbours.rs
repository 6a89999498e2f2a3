use ecs::prelude::*;
use ecs::{Near, Nearby, Point};

#[derive(Component, Clone, Copy)]
struct Pos([f32; 2]);
impl Point for Pos {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0
    }
}
#[derive(Component, Clone, Copy)]
struct Heat(f32);
#[derive(Component, Clone, Copy)]
struct Mass(f32);

#[for_each_pair(Near<Pos>, within = 1.0)]
fn warm(own: &mut Heat, #[target] other: &Heat) {
    own.0 += other.0;
}

#[for_each_pair(Near<Pos>, within = 1.0)]
fn attract(heat: &mut Heat, #[target] mass: &Mass) {
    heat.0 += mass.0;
}

#[system]
fn ask(at: &Pos, heat: &mut Heat, others: Nearby<Pos>) {
    heat.0 = others.within(at.0, 1.0).map(|_| 1.0).sum();
}

fn main() {}
