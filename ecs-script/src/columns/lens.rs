//! Typed paths from a component to a field. They inline to an offset, so copy loops vectorise.

use ecs::Component;
use std::marker::PhantomData;

/// Finds a `Target` inside a `Root`.
pub trait Lens: Copy + Send + Sync + 'static {
    /// The component.
    type Root: Component;
    /// The field.
    type Target: ?Sized + 'static;

    /// Borrows the field.
    fn get(self, root: &Self::Root) -> &Self::Target;
    /// Borrows the field mutably.
    fn get_mut(self, root: &mut Self::Root) -> &mut Self::Target;
}

/// The component itself.
pub(crate) struct Whole<C>(PhantomData<fn() -> C>);

impl<C> Whole<C> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<C> Clone for Whole<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Whole<C> {}

impl<C: Component> Lens for Whole<C> {
    type Root = C;
    type Target = C;

    #[inline]
    fn get(self, root: &C) -> &C {
        root
    }

    #[inline]
    fn get_mut(self, root: &mut C) -> &mut C {
        root
    }
}

/// A lens that goes one field further than `outer`.
pub(crate) fn then<F: 'static, L: Lens>(
    outer: L,
    get: impl Fn(&L::Target) -> &F + Copy + Send + Sync + 'static,
    get_mut: impl Fn(&mut L::Target) -> &mut F + Copy + Send + Sync + 'static,
) -> impl Lens<Root = L::Root, Target = F> {
    Then { outer, get, get_mut }
}

#[derive(Clone, Copy)]
struct Then<L, G, M> {
    outer: L,
    get: G,
    get_mut: M,
}

impl<F: 'static, L: Lens, G, M> Lens for Then<L, G, M>
where
    G: Fn(&L::Target) -> &F + Copy + Send + Sync + 'static,
    M: Fn(&mut L::Target) -> &mut F + Copy + Send + Sync + 'static,
{
    type Root = L::Root;
    type Target = F;

    #[inline]
    fn get(self, root: &L::Root) -> &F {
        (self.get)(self.outer.get(root))
    }

    #[inline]
    fn get_mut(self, root: &mut L::Root) -> &mut F {
        (self.get_mut)(self.outer.get_mut(root))
    }
}
