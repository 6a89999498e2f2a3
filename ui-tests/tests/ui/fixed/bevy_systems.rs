use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);
#[derive(Component)]
struct NextPos(f32);
#[derive(Component)]
struct Bullet;
#[derive(Resource)]
struct Player(Entity);

#[system]
fn flock(next: &mut NextPos, others: Query<&Pos>) {
    next.0 = others.iter().map(|other| other.0).sum();
}

#[system]
fn advance(pos: &mut Pos, next: &NextPos) {
    pos.0 = next.0;
}

#[system]
fn fire(shooter: Entity, _pos: &Pos, mut commands: Commands) {
    let bullet = commands.spawn(Bullet);
    commands.relate(bullet, shooter, ChildOf);
}

#[exclusive]
fn setup(mut commands: Commands) {
    let player = commands.spawn(Pos(0.0));
    commands.with_id(player, |world, entity| world.insert_resource(Player(entity)));
}

#[system(Changed<Pos>)]
fn snap(mut pos: Mut<Pos>) {
    pos.0 = pos.0.round();
}

#[system]
fn ask(entity: Entity, next: &mut NextPos, moved: Query<(), Changed<Pos>>) {
    next.0 = f32::from(moved.contains(entity));
}

// The methods that word those errors hide none of the user's own.
impl Pos {
    fn is_changed(&self) -> bool {
        self.0 > 0.0
    }
}

trait Id: Sized {
    fn id(self) -> Self {
        self
    }
}

impl Id for ecs::Spawned {}

#[system]
fn own_methods(pos: Mut<Pos>, mut commands: Commands) {
    if pos.is_changed() {
        let bullet = commands.spawn(Bullet).id();
        commands.despawn(bullet);
    }
}

#[test]
fn builds() {
    Schedule::builder().add((setup, flock, advance, fire, snap, ask, own_methods)).build().unwrap();
}
