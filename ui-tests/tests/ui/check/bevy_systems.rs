use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);
#[derive(Component)]
struct Bullet;
#[derive(Resource)]
struct Player(Entity);

#[system]
fn flock(pos: &mut Pos, others: Query<&Pos>) { //~
    pos.0 = others.iter().map(|other| other.0).sum();
}

#[system]
fn fire(shooter: Entity, _pos: &Pos, mut commands: Commands) {
    let bullet = commands.spawn(Bullet).id(); //~
    commands.relate(bullet, shooter, ChildOf);
}

#[exclusive]
fn setup(mut commands: Commands) {
    let player = commands.spawn(Pos(0.0));
    commands.insert_resource(Player(player)); //~
}

#[system]
fn snap(mut pos: Mut<Pos>) {
    if pos.is_changed() { //~
        pos.0 = pos.0.round();
    }
}

fn main() {}
