//! Hooks that keep a mirror of the world, and a component with requirements. Both panic when told to.

use super::kinds::{COMPONENTS, Plain, Sparse};
use super::naive::Naive;
use super::systems::inject_panic;
use crate::tokens::{Aligned, AlignedEmpty, Counted, Empty, Large, Token};
use ecs::prelude::*;
use std::cell::Cell;
use std::collections::BTreeSet;

thread_local! {
    /// How many more hooks and constructors go quietly before one panics.
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn arm(quiet: Option<usize>) {
    FUSE.set(quiet);
}

fn burn() {
    if FUSE.replace(FUSE.get().and_then(|quiet| quiet.checked_sub(1))) == Some(0) {
        inject_panic();
    }
}

/// The component that requires [`REQUIRED`].
#[derive(Component)]
#[require(Large = built(REQUIRED_VALUE), Plain = built(REQUIRED_VALUE), AlignedEmpty = built(0))]
#[require(Sparse<1> = built(REQUIRED_VALUE))]
pub struct Needy(Token);

pub const NEEDY: usize = 6;
pub const REQUIRED: [usize; 4] = [3, 0, 5, 8];
pub const REQUIRED_VALUE: u8 = 42;

fn built<T: Counted>(value: u8) -> T {
    if BUILDS_BURN.get() {
        burn();
    }
    T::make(value)
}

thread_local! {
    /// Whether the fuse is for constructors, or else for hooks.
    pub static BUILDS_BURN: Cell<bool> = const { Cell::new(false) };
}

impl Counted for Needy {
    fn make(value: u8) -> Self {
        Self(Token::new(value))
    }

    fn read(&self) -> u8 {
        self.0.value
    }
}

/// The components that have had their `on_insert`, and not yet their `on_discard`.
#[derive(Resource, Default)]
pub struct Mirror(BTreeSet<(Entity, usize)>);

fn mirror<T: Counted>(world: &mut World, component: usize) {
    let hook = move |comes: bool| {
        move |hook: &mut ecs::Hook, entity: Entity, value: &T| {
            assert_eq!(hook.get::<T>(entity).map(T::read), Some(value.read()));
            let Mirror(set) = &mut *hook.resource_mut();
            assert!(if comes { set.insert((entity, component)) } else { set.remove(&(entity, component)) });
            if !BUILDS_BURN.get() {
                burn();
            }
        }
    };
    world.on_insert(hook(true));
    world.on_discard(hook(false));
}

pub fn install(world: &mut World) {
    world.init_resource::<Mirror>();
    let all = [
        mirror::<Plain>,
        mirror::<Token>,
        mirror::<Aligned>,
        mirror::<Large>,
        mirror::<Empty>,
        mirror::<AlignedEmpty>,
        mirror::<Needy>,
        mirror::<Sparse<0>>,
        mirror::<Sparse<1>>,
    ];
    all.iter().enumerate().for_each(|(component, mirror)| mirror(world, component));
}

pub fn check(world: &World, naive: &Naive) {
    let Some(Mirror(set)) = world.get_resource() else { return };
    let all = naive.entities.keys().flat_map(|&entity| (0..COMPONENTS.len()).map(move |at| (entity, at)));
    assert!(set.iter().copied().eq(all.filter(|&(entity, at)| naive.get(entity, at).is_some())));
}
