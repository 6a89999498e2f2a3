//! Where an entity is in the world: its `Transform`, within those of its parents.
//!
//! It is worked out when it is needed. So it is never a frame late, and no entity moves to another table for it, which
//! would change the order of a script's rows.

use super::transform::Transform;
use crate::columns::copy::Column;
use crate::columns::exposed::Exposed;
use crate::columns::segment::{Segment, entities_of};
use ecs::{ChildOf, Entity, PairReader, ScalarType, World};
use std::collections::HashMap;
use std::sync::Arc;

/// Places the entities of one world, and remembers their parents' places.
pub(crate) struct Placer<'w> {
    world: &'w World,
    parents: PairReader<'w, ChildOf>,
    placed: HashMap<Entity, Transform>,
}

impl<'w> Placer<'w> {
    pub fn new(world: &'w World) -> Self {
        Self { world, parents: world.pairs(), placed: HashMap::new() }
    }

    /// `own` is the entity's transform. An entity whose parent has none counts as a root.
    #[inline]
    pub fn place(&mut self, entity: Entity, own: Transform) -> Transform {
        self.parent_of(entity).map_or(own, |parent| self.place_parent(parent).mul_transform(own))
    }

    #[inline]
    fn parent_of(&self, entity: Entity) -> Option<(Entity, Transform)> {
        let (parent, _) = self.parents.targets(entity).next()?;
        Some((parent, *self.world.get::<Transform>(parent)?))
    }

    fn place_parent(&mut self, parent: (Entity, Transform)) -> Transform {
        let (mut unplaced, mut next) = (Vec::new(), Some(parent));
        while let Some(ancestor) = next.filter(|(entity, _)| !self.placed.contains_key(entity)) {
            unplaced.push(ancestor);
            next = self.parent_of(ancestor.0);
        }
        let mut above = next.map(|(entity, _)| self.placed[&entity]);
        for (entity, own) in unplaced.into_iter().rev() {
            let place = above.map_or(own, |above| above.mul_transform(own));
            self.placed.insert(entity, *above.insert(place));
        }
        above.expect("the parent was placed before, or just now")
    }
}

/// One number of each entity's place.
struct PlaceColumn(fn(Transform) -> f32);

impl Column for PlaceColumn {
    fn scalar(&self) -> ScalarType {
        ScalarType::F32
    }

    fn gather(&self, world: &World, segments: &[Segment], values: &mut [u8]) {
        let (mut placer, mut values) = (Placer::new(world), bytemuck::cast_slice_mut::<u8, f32>(values).iter_mut());
        entities_of(world, segments, |entity| {
            let own = *world.get::<Transform>(entity).expect("the rows have a transform");
            *values.next().expect("there is a value for each row") = self.0(placer.place(entity, own));
        });
    }
}

/// `WorldPosition2D` and `WorldRotation2D`.
pub(super) fn expose() -> [Exposed; 2] {
    let column = |part: fn(Transform) -> f32| Arc::new(PlaceColumn(part)) as Arc<dyn Column>;
    let axes = vec![("x", column(|place| place.position.x)), ("y", column(|place| place.position.y))];
    [
        Exposed::computed::<Transform>("WorldPosition2D", axes),
        Exposed::computed::<Transform>("WorldRotation2D", vec![("angle", column(|place| place.rotation))]),
    ]
}
