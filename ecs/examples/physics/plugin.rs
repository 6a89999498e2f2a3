//! The world holds all that is saved. Rapier's bodies are a copy of it, which two hooks keep whole.

use ecs::prelude::*;
use ecs::{Plugin, ScheduleBuilder};
use glam::Vec2;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, Pose, RigidBody, RigidBodyBuilder, RigidBodyHandle, Vector};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// To change one, insert another.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[require(Motion)]
pub enum Body {
    Ball { radius: f32 },
    Wall { half_size: Vec2 },
}

/// Any system may write it, to move or push a body.
#[derive(Component, Clone, Copy, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Motion {
    pub at: Vec2,
    pub angle: f32,
    pub velocity: Vec2,
    pub spin: f32,
}

impl Motion {
    fn of(body: &RigidBody) -> Self {
        let (at, velocity) = (body.translation().to_array().into(), body.linvel().to_array().into());
        Self { at, angle: body.rotation().angle(), velocity, spin: body.angvel() }
    }

    fn impose_on(self, body: &mut RigidBody) {
        body.set_position(Pose::new(Vector::from_array(self.at.into()), self.angle), true);
        body.set_linvel(Vector::from_array(self.velocity.into()), true);
        body.set_angvel(self.spin, true);
    }
}

#[derive(Resource, Default)]
#[resource(transient)]
pub struct Rapier {
    pub engine: PhysicsWorld,
    handles: BTreeMap<Entity, RigidBodyHandle>,
}

impl Rapier {
    fn add(&mut self, entity: Entity, body: Body) {
        let (body, collider) = match body {
            Body::Ball { radius } => (RigidBodyBuilder::dynamic(), ColliderBuilder::ball(radius)),
            Body::Wall { half_size } => (RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(half_size.x, half_size.y)),
        };
        self.handles.insert(entity, self.engine.insert(body, collider).0);
    }

    fn remove(&mut self, entity: Entity) {
        if let Some(handle) = self.handles.remove(&entity) {
            self.engine.remove_body(handle);
        }
    }
}

#[exclusive]
fn simulate(mut rapier: ResMut<Rapier>, mut bodies: Query<(Entity, &mut Motion), With<Body>>, time: Res<Time>) {
    let Rapier { engine, handles } = &mut *rapier;
    for (entity, motion) in &mut bodies {
        let body = &mut engine.bodies[handles[&entity]];
        // A body that nobody moved may fall asleep.
        if *motion != Motion::of(body) {
            motion.impose_on(body);
        }
    }
    engine.integration_parameters.dt = time.dt();
    engine.step();
    for (entity, mut motion) in &mut bodies {
        motion.set_if_neq(Motion::of(&engine.bodies[handles[&entity]]));
    }
}

pub struct Physics;

impl Plugin for Physics {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(simulate)
    }

    // In a loaded world, `on_insert` is called for the bodies that are already there.
    fn prepare(&self, world: &mut World) {
        world.init_resource::<Rapier>();
        world.on_insert::<Body>(|hook, entity, body| hook.resource_mut::<Rapier>().add(entity, *body));
        world.on_discard::<Body>(|hook, entity, _| hook.resource_mut::<Rapier>().remove(entity));
    }

    fn register(&self, registry: &mut Registry) {
        registry.component::<Body>("body").component::<Motion>("motion");
    }

    // Rapier's contacts start afresh, so netcode, which needs the same bits again, must snapshot the engine too.
    fn restored(&self, world: &mut World) {
        let mut rapier = Rapier::default();
        // These are the user's settings, and no part of what is restored.
        if let Some(Rapier { engine, .. }) = world.get_resource() {
            rapier.engine.gravity = engine.gravity;
            rapier.engine.integration_parameters = engine.integration_parameters;
        }
        for (entity, body) in &world.query::<(Entity, &Body)>() {
            rapier.add(entity, *body);
        }
        world.insert_resource(rapier);
    }
}
