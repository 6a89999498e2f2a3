//! The types of the model test, as tables that a random number can index.

use super::hooks::Needy;
use crate::tokens::{Aligned, AlignedEmpty, Counted, Empty, Large, Token};
use ecs::prelude::*;
use ecs::{OnTargetDespawn, RelateErrorKind};

/// The component that systems write, watch and index. It holds no token, so any thread may have it.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plain(pub u8);

impl Counted for Plain {
    fn make(value: u8) -> Self {
        Self(value)
    }

    fn read(&self) -> u8 {
        self.0
    }
}

/// `Needy` requires the second of these.
#[derive(Component)]
#[component(sparse)]
pub struct Sparse<const NTH: usize>(Token);

impl<const NTH: usize> Counted for Sparse<NTH> {
    fn make(value: u8) -> Self {
        Self(Token::new(value))
    }

    fn read(&self) -> u8 {
        self.0.value
    }
}

pub struct ComponentKind {
    pub has_size: bool,
    pub get: fn(&World, Entity) -> Option<u8>,
    pub all: fn(&World) -> Vec<(Entity, u8)>,
    pub overwrite: fn(&mut World, Entity, u8) -> bool,
    pub remove: fn(&mut World, Entity) -> Option<u8>,
    pub remove_batch: fn(&mut World, Vec<Entity>) -> usize,
    pub queue_remove: fn(&mut Commands, Entity),
}

const fn component<T: Counted>() -> ComponentKind {
    ComponentKind {
        has_size: size_of::<T>() > 0,
        get: |world, entity| world.get::<T>(entity).map(T::read),
        all: |world| world.query::<(Entity, &T)>().iter().map(|(entity, value)| (entity, value.read())).collect(),
        overwrite: |world, entity, value| world.get_mut::<T>(entity).map(|mut old| *old = T::make(value)).is_some(),
        remove: |world, entity| world.remove::<T>(entity).map(|value| value.read()),
        remove_batch: |world, entities| world.remove_batch::<T>(entities),
        queue_remove: |commands, entity| commands.remove::<T>(entity),
    }
}

pub const PLAIN: usize = 0;

pub const COMPONENTS: [ComponentKind; 9] = [
    component::<Plain>(),
    component::<Token>(),
    component::<Aligned>(),
    component::<Large>(),
    component::<Empty>(),
    component::<AlignedEmpty>(),
    component::<Needy>(),
    component::<Sparse<0>>(),
    component::<Sparse<1>>(),
];

pub struct BundleKind {
    /// Positions in [`COMPONENTS`].
    pub members: &'static [usize],
    pub spawn_batch: fn(&mut World, &mut dyn Iterator<Item = u8>) -> Vec<Entity>,
    pub spawn: fn(&mut World, u8) -> Entity,
    pub insert: fn(&mut World, Entity, u8) -> bool,
    /// The value is the position in the list. It returns the first entity that is dead.
    pub insert_batch: fn(&mut World, Vec<Entity>) -> Option<Entity>,
    pub queue_spawn: fn(&mut Commands, u8) -> Spawned,
    pub queue_insert: fn(&mut Commands, Entity, u8),
}

macro_rules! bundle {
    ($($at:literal $T:ty),*) => {{
        // One component is inserted bare, which has a path of its own.
        #[allow(unused_parens)]
        fn make(_value: u8) -> ($($T),*) {
            ($(<$T>::make(_value)),*)
        }
        BundleKind {
            members: &[$($at),*],
            spawn_batch: |world, values| world.spawn_batch(values.map(make)).collect(),
            spawn: |world, value| world.spawn(make(value)),
            insert: |world, entity, value| world.insert(entity, make(value)).is_ok(),
            insert_batch: |world, entities| {
                Some(world.insert_batch(entities.into_iter().zip((0..).map(make))).err()?.entity)
            },
            queue_spawn: |commands, value| commands.spawn(make(value)),
            queue_insert: |commands, entity, value| commands.insert(entity, make(value)),
        }
    }};
}

pub const BUNDLES: [BundleKind; 13] = [
    bundle!(0 Plain),
    bundle!(1 Token),
    bundle!(5 AlignedEmpty),
    bundle!(2 Aligned, 0 Plain),
    bundle!(4 Empty, 3 Large),
    bundle!(3 Large, 1 Token, 0 Plain),
    bundle!(0 Plain, 1 Token, 2 Aligned, 3 Large, 4 Empty, 5 AlignedEmpty),
    bundle!(6 Needy),
    bundle!(6 Needy, 3 Large),
    bundle!(7 Sparse<0>),
    bundle!(8 Sparse<1>, 7 Sparse<0>),
    bundle!(7 Sparse<0>, 0 Plain),
    bundle!(8 Sparse<1>, 6 Needy),
];

#[derive(Clone, Copy)]
pub struct Rules {
    pub exclusive: bool,
    pub one_to_one: bool,
    pub acyclic: bool,
    pub reflexive: bool,
    pub policy: OnTargetDespawn,
}

pub const RULES: [Rules; 6] = [
    Rules { exclusive: false, one_to_one: false, acyclic: false, reflexive: false, policy: OnTargetDespawn::Release },
    Rules { exclusive: true, one_to_one: false, acyclic: true, reflexive: false, policy: OnTargetDespawn::Cascade },
    Rules { exclusive: false, one_to_one: false, acyclic: false, reflexive: true, policy: OnTargetDespawn::Cascade },
    Rules { exclusive: false, one_to_one: false, acyclic: true, reflexive: false, policy: OnTargetDespawn::Keep },
    Rules { exclusive: true, one_to_one: false, acyclic: false, reflexive: true, policy: OnTargetDespawn::Keep },
    Rules { exclusive: true, one_to_one: true, acyclic: true, reflexive: false, policy: OnTargetDespawn::Keep },
];

/// The relation that follows `RULES[KIND]`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Link<const KIND: usize>(pub Token);

impl<const KIND: usize> Relation for Link<KIND> {
    const EXCLUSIVE: bool = RULES[KIND].exclusive;
    const ONE_TO_ONE: bool = RULES[KIND].one_to_one;
    const ACYCLIC: bool = RULES[KIND].acyclic;
    const REFLEXIVE: bool = RULES[KIND].reflexive;
    const ON_TARGET_DESPAWN: OnTargetDespawn = RULES[KIND].policy;
}

/// The other ends of an entity's pairs, with the payloads.
type Ends = fn(&World, Entity) -> Vec<(Entity, u8)>;

pub struct RelationKind {
    pub len: fn(&World) -> usize,
    pub get: fn(&World, Entity, Entity) -> Option<u8>,
    pub targets: Ends,
    pub sources: Ends,
    /// Those that pass `SourceOf`, and those that pass `TargetOf`.
    pub filtered: fn(&World) -> [Vec<Entity>; 2],
    pub relate: fn(&mut World, Entity, Entity, u8) -> Option<RelateErrorKind>,
    pub unrelate: fn(&mut World, Entity, Entity) -> Option<u8>,
    pub queue_relate: fn(&mut Commands, Entity, Entity, u8),
    pub queue_unrelate: fn(&mut Commands, Entity, Entity),
}

const fn relation<const K: usize>() -> RelationKind {
    RelationKind {
        len: |world| world.pairs::<Link<K>>().len(),
        get: |world, source, target| world.pairs::<Link<K>>().get(source, target).map(|link| link.0.read()),
        targets: |world, source| {
            world.pairs::<Link<K>>().targets(source).map(|(end, link)| (end, link.0.read())).collect()
        },
        sources: |world, target| {
            world.pairs::<Link<K>>().sources(target).map(|(end, link)| (end, link.0.read())).collect()
        },
        filtered: |world| {
            let sources = world.query_filtered::<Entity, SourceOf<Link<K>>>().iter().collect();
            [sources, world.query_filtered::<Entity, TargetOf<Link<K>>>().iter().collect()]
        },
        relate: |world, source, target, value| {
            Some(world.relate(source, target, Link::<K>(Token::new(value))).err()?.kind)
        },
        unrelate: |world, source, target| world.unrelate::<Link<K>>(source, target).map(|link| link.0.read()),
        queue_relate: |commands, source, target, value| commands.relate(source, target, Link::<K>(Token::new(value))),
        queue_unrelate: |commands, source, target| commands.unrelate::<Link<K>>(source, target),
    }
}

pub const RELATIONS: [RelationKind; RULES.len()] =
    [relation::<0>(), relation::<1>(), relation::<2>(), relation::<3>(), relation::<4>(), relation::<5>()];

/// A change that can be made directly or by a command. Numbers index the tables above.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Spawn { bundle: usize, value: u8 },
    Despawn(Entity),
    Insert { entity: Entity, bundle: usize, value: u8 },
    Remove { entity: Entity, component: usize },
    Relate { relation: usize, source: Entity, target: Entity, value: u8 },
    Unrelate { relation: usize, source: Entity, target: Entity },
}

/// What an [`Edit`] returned.
#[derive(PartialEq, Debug)]
pub enum Reply {
    Spawned(Entity),
    WasAlive(bool),
    Taken(Option<u8>),
    Refused(Option<RelateErrorKind>),
}

impl Edit {
    pub fn make(self, world: &mut World) -> Reply {
        match self {
            Self::Spawn { bundle, value } => Reply::Spawned((BUNDLES[bundle].spawn)(world, value)),
            Self::Despawn(entity) => Reply::WasAlive(world.despawn(entity).is_ok()),
            Self::Insert { entity, bundle, value } => Reply::WasAlive((BUNDLES[bundle].insert)(world, entity, value)),
            Self::Remove { entity, component } => Reply::Taken((COMPONENTS[component].remove)(world, entity)),
            Self::Relate { relation, source, target, value } => {
                Reply::Refused((RELATIONS[relation].relate)(world, source, target, value))
            }
            Self::Unrelate { relation, source, target } => {
                Reply::Taken((RELATIONS[relation].unrelate)(world, source, target))
            }
        }
    }

    pub fn queue(self, commands: &mut Commands) -> Option<Spawned> {
        match self {
            Self::Spawn { bundle, value } => return Some((BUNDLES[bundle].queue_spawn)(commands, value)),
            Self::Despawn(entity) => commands.despawn(entity),
            Self::Insert { entity, bundle, value } => (BUNDLES[bundle].queue_insert)(commands, entity, value),
            Self::Remove { entity, component } => (COMPONENTS[component].queue_remove)(commands, entity),
            Self::Relate { relation, source, target, value } => {
                (RELATIONS[relation].queue_relate)(commands, source, target, value)
            }
            Self::Unrelate { relation, source, target } => {
                (RELATIONS[relation].queue_unrelate)(commands, source, target)
            }
        }
        None
    }
}
