//! The native systems of the vocabulary.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

#[test]
fn every_component_acts_on_entities_without_a_script_only() {
    let mut rig = Rig::new();
    rig.schedule = Schedule::builder().add(native_motion()).build().unwrap();
    let pushes = (Acceleration2D { x: 4.0, y: 0.0 }, Force2D { x: 8.0, y: 0.0 }, Wind2D { x: 16.0, y: 4.0 });
    let others = (Impulse2D { x: 8.0, y: 0.0 }, Drag2D { x: 2.0, y: 100.0 }, Torque2D { x: 4.0, y: 1.0 });
    let body = (Transform::default(), Velocity2D { x: 1.0, y: 1.0 }, pushes, others);
    let (free, scripted) = (rig.world.spawn(body), rig.world.spawn((body, BatchScript::new("main.js"))));
    rig.tick(1);

    assert_eq!(rig.world.get::<Velocity2D>(free), Some(&Velocity2D { x: 8.0, y: 0.0 }));
    assert_eq!(rig.world.get::<Transform>(free), Some(&Transform { rotation: 0.5, ..Transform::from_xy(2.0, 0.0) }));
    assert_eq!(rig.world.get::<Impulse2D>(free), Some(&Impulse2D::default()));
    assert_eq!(
        (rig.world.get::<Transform>(scripted), rig.world.get::<Velocity2D>(scripted)),
        (Some(&body.0), Some(&body.1))
    );
}
