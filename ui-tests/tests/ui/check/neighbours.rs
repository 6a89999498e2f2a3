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
#[derive(Component)]
struct Mass(f32);

#[for_each_pair(Near<Pos>)] //~
fn no_radius(heat: &mut Heat) {}

#[for_each_pair(Near<Pos>, within)] //~
fn no_value(heat: &mut Heat) {}

#[for_each_pair(Pos, within = 1.0)] //~
fn no_near(heat: &mut Heat) {}

#[for_each_pair(Near<Heat>, within = 1.0)] //~
fn no_point(heat: &mut Heat) {}

#[for_each_pair(Near<Pos>, within = 1.0)]
fn warm(own: &Pos, #[target] other: &mut Heat) {} //~

#[for_each_pair(Near<Pos>, within = 1.0)]
fn attract(heat: &mut Heat, #[target] mass: &Mass) {} //~

#[for_each_pair(Near<Pos>, within = 1.0)]
fn payload(heat: &mut Heat, #[pair] near: &Near<Pos>) {} //~

#[for_each_pair(Near<Pos>, within = 1.0, parents_first)] //~
fn ordered(heat: &mut Heat) {}

#[system]
fn ask(heat: &mut Heat, others: Near<Pos>) {} //~

#[system]
fn ask_well(heat: &mut Heat, others: Nearby<Pos>) {}

fn main() {}
