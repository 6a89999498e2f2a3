//! A population of constant size, in which entities, components, pairs and events come and go every tick.

use crate::meter::meter_the_pool;
use ecs::prelude::*;
use std::time::Duration;

const LIFESPAN: u32 = 8;

#[derive(Component)]
struct Age(u32);

#[derive(Component)]
struct Food(u32);

#[derive(Component)]
struct Adult;

#[derive(Component)]
struct Queen;

#[derive(Relation, Clone)]
struct Serves;

#[derive(Relation, Clone)]
#[relation(exclusive, acyclic, on_target_despawn = keep)]
struct Succeeds;

#[derive(Event)]
struct Died(#[allow(dead_code)] Entity);

#[derive(Event)]
struct Unheard(#[allow(dead_code)] u32);

/// What the readers have seen, which shows that none of them idles.
#[derive(Resource, Default, Clone, Copy)]
pub struct Census(pub [usize; 5]);

impl Merge for Census {
    fn merge(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(total, more)| *total += more);
    }
}

#[system]
fn grow(age: &mut Age) {
    age.0 += 1;
}

#[system]
fn eat(age: &Age, mut food: Mut<Food>, mut unheard: EventWriter<Unheard>) {
    if age.0 == 3 {
        food.0 += 1;
        unheard.write(Unheard(food.0));
    }
}

#[system]
fn live(
    entity: Entity,
    age: &Age,
    queen: Query<Entity, With<Queen>>,
    mut commands: Commands,
    mut died: EventWriter<Died>,
) {
    if age.0 == LIFESPAN / 2 {
        commands.insert(entity, Adult);
    } else if age.0 == LIFESPAN {
        let (heir, burden) = (commands.spawn((Age(0), Food(0))), commands.spawn(Food(0)));
        commands.relate(burden, heir, ChildOf);
        commands.relate(heir, entity, Succeeds);
        commands.relate(heir, queen.single().unwrap(), Serves);
        commands.relate(queen.single().unwrap(), heir, Serves);
        commands.despawn(entity);
        died.write(Died(entity));
    }
}

#[for_each_pair(ChildOf, parents_first)]
fn share(mut food: Mut<Food>, #[target] parent: &Food) {
    food.0 = parent.0;
}

#[for_each_pair(Serves)]
fn count_servants(#[target] _queen: &Queen, mut census: Reduce<Census>) {
    census.0[0] += 1;
}

#[system(Changed<Food>)]
fn count_meals(mut census: Reduce<Census>) {
    census.0[1] += 1;
}

#[exclusive]
fn count_losses(
    died: EventReader<Died>,
    adults: RemovedComponents<Adult>,
    successions: RemovedRelations<Succeeds>,
    mut census: ResMut<Census>,
) {
    census.0[2] += died.len();
    census.0[3] += adults.len();
    census.0[4] += successions.len();
}

#[exclusive]
fn now_and_then(time: Res<Time>) -> bool {
    time.frame().is_multiple_of(4)
}

pub struct Colony {
    pub world: World,
    pub schedule: Schedule,
}

impl Colony {
    pub fn new(population: u32, threads: usize) -> Self {
        let mut world = World::new();
        world.insert_resource(Census::default());
        world.spawn(Queen);
        world.spawn_batch((0..population).map(|at| (Age(at % LIFESPAN), Food(0))));
        let builder = Schedule::builder()
            .threads(threads)
            .fork_threshold(Duration::ZERO)
            .add_to(Stage::Startup, meter_the_pool)
            .add((grow, eat, live, share, count_servants, count_meals))
            .add_to(Stage::Last, count_losses.run_if(now_and_then));
        Self { world, schedule: builder.build().unwrap() }
    }

    pub fn run(&mut self, ticks: usize) {
        let before = *self.world.resource::<Census>();
        (0..ticks).for_each(|_| self.schedule.tick(&mut self.world, Duration::from_millis(16)).unwrap());
        assert!(self.world.resource::<Census>().0.iter().zip(before.0).all(|(&now, before)| now > before));
    }
}
