//! Components whose types are known only at run time: required ones, copies, and those of files.

use super::column::{Filled, Vacancies};
use super::component::{Component, Components};
use super::entity::Location;
use super::ids::ComponentId;
use super::tables::Tables;
use std::any::TypeId;
use std::marker::PhantomData;

/// Lists what a component's `#[require(..)]` names.
pub type Requires = Option<fn() -> Vec<Requirement>>;

/// One component of such a list, and how to build it.
pub struct Requirement(Box<dyn Maker>);

impl Requirement {
    pub(crate) fn new<T: Component>(build: fn() -> T) -> Self {
        Self(maker(move |_| build()))
    }
}

/// A component type, before any world knows it.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) id: TypeId,
    pub(crate) requires: Requires,
}

impl Kind {
    pub(crate) fn of<T: Component>() -> Self {
        Self { id: TypeId::of::<T>(), requires: T::REQUIRES }
    }
}

/// What some components require and lack, transitively. A value that a type gives beats those of the types that it
/// requires. Among the others the nearest wins.
pub(crate) fn required_by(mut kinds: Vec<Kind>) -> Vec<Box<dyn Maker>> {
    // Each requirement, breadth first, with the positions in `kinds` of the type that has it and of the one it names.
    let (given, mut all) = (kinds.len(), Vec::new());
    for owner in 0.. {
        let Some(&Kind { requires, .. }) = kinds.get(owner) else { break };
        for Requirement(maker) in requires.into_iter().flat_map(|list| list()) {
            let named = kinds.iter().position(|kind| kind.id == maker.kind().id).unwrap_or_else(|| {
                kinds.push(maker.kind());
                kinds.len() - 1
            });
            all.push((owner, named, maker));
        }
    }
    let edges: Vec<(usize, usize)> = all.iter().map(|&(owner, named, _)| (owner, named)).collect();
    let winners = (given..kinds.len()).map(|named| {
        let owners = || edges.iter().filter(move |edge| edge.1 == named).map(|edge| edge.0);
        // In a cycle, neither type overrides the other.
        let overrides = |a: usize, b: usize| leads_to(&edges, a, b) && !leads_to(&edges, b, a);
        let winner = owners().find(|&owner| !owners().any(|other| overrides(other, owner)));
        let at = all.iter().position(|it| Some((it.0, it.1)) == winner.map(|owner| (owner, named)));
        all.swap_remove(at.expect("some type requires it")).2
    });
    winners.collect()
}

fn leads_to(edges: &[(usize, usize)], start: usize, goal: usize) -> bool {
    let (mut reached, mut next) = (vec![start], 0);
    while let Some(&from) = reached.get(next) {
        next += 1;
        for &(_, to) in edges.iter().filter(|edge| edge.0 == from) {
            if !reached.contains(&to) {
                reached.push(to);
            }
        }
    }
    reached.contains(&goal)
}

/// Makes values of one component type.
pub(crate) trait Maker: Send + Sync {
    fn kind(&self) -> Kind;
    fn register(&self, components: &mut Components) -> ComponentId;
    fn make<'a>(&self, tables: &Tables, row: Vacancies<'a>) -> Filled<'a>;
    #[cfg(feature = "serde")]
    fn make_many(&self, tables: &Tables, count: usize) -> Box<dyn NewColumn>;
}

pub(crate) fn maker<T: Component>(build: impl Fn(&Tables) -> T + Send + Sync + 'static) -> Box<dyn Maker> {
    Box::new(Make(build, PhantomData))
}

/// A maker of copies of the `T` in a row. The type can be cloned.
pub(super) fn copier<T: Component>(original: Location) -> Box<dyn Maker> {
    maker(move |tables| (T::CLONE.expect("it can be cloned").one)(&tables.read::<T>(original).expect("the row has it")))
}

struct Make<T, F>(F, PhantomData<fn() -> T>);

impl<T: Component, F: Fn(&Tables) -> T + Send + Sync> Maker for Make<T, F> {
    fn kind(&self) -> Kind {
        Kind::of::<T>()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    fn make<'a>(&self, tables: &Tables, row: Vacancies<'a>) -> Filled<'a> {
        row.fill::<T, T::Storage>([self.0(tables)])
    }

    #[cfg(feature = "serde")]
    fn make_many(&self, tables: &Tables, count: usize) -> Box<dyn NewColumn> {
        Box::new((0..count).map(|_| self.0(tables)).collect::<Vec<T>>())
    }
}

/// A `Vec` of any component type.
#[cfg(feature = "serde")]
pub(crate) trait NewColumn {
    fn kind(&self) -> Kind;
    fn count(&self) -> usize;
    fn register(&self, components: &mut Components) -> ComponentId;
    /// For a type in the tables.
    fn move_to<'a>(&mut self, rows: Vacancies<'a>) -> Filled<'a>;
    /// For a sparse type.
    fn put_all(&mut self, tables: &mut Tables, slots: &[u32]);
}

#[cfg(feature = "serde")]
impl<T: Component> NewColumn for Vec<T> {
    fn kind(&self) -> Kind {
        Kind::of::<T>()
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn register(&self, components: &mut Components) -> ComponentId {
        components.register::<T>()
    }

    fn move_to<'a>(&mut self, rows: Vacancies<'a>) -> Filled<'a> {
        rows.fill::<T, T::Storage>(std::mem::take(self))
    }

    fn put_all(&mut self, tables: &mut Tables, slots: &[u32]) {
        self.drain(..).zip(slots).for_each(|(value, &slot)| _ = tables.put(slot, value));
    }
}
