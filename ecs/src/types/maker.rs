//! Builders of component values whose types are known only at run time, and the requirements that are made of them.

use super::descriptor::Descriptor;
use std::ptr::NonNull;

/// Where one value of a component lies, or will.
#[derive(Clone, Copy)]
pub(crate) struct ValueAddress {
    pub(crate) first: NonNull<u8>,
    /// The distance between the words of a split value, in words.
    pub(crate) stride: usize,
}

/// Builds values of one component type.
pub(crate) struct Maker {
    ty: &'static Descriptor,
    write: Box<dyn Fn(ValueAddress) + Send + Sync>,
}

impl Maker {
    /// # Safety
    /// Unless it panics, `write` must leave a new value of the type at the address, and touch nothing else there.
    pub(crate) unsafe fn new(ty: &'static Descriptor, write: Box<dyn Fn(ValueAddress) + Send + Sync>) -> Self {
        Self { ty, write }
    }

    #[inline]
    pub(crate) fn ty(&self) -> &'static Descriptor {
        self.ty
    }

    /// Writes a value, unless it panics.
    ///
    /// # Safety
    /// The address must be that of an empty row in a column of this type, which nothing else touches meanwhile.
    #[inline]
    pub(crate) unsafe fn make(&self, at: ValueAddress) {
        (self.write)(at);
    }
}

/// Lists what a component's `#[require(..)]` names.
pub type Requires = Option<fn() -> Vec<Requirement>>;

/// One component of such a list, and how to build it.
pub struct Requirement(pub(crate) Maker);

/// What some components require and lack, transitively. A value that a type gives beats those of the types that it
/// requires. Among the others the nearest wins.
pub(crate) fn required_by(mut types: Vec<&'static Descriptor>) -> Vec<Maker> {
    // Each requirement, breadth first, with the positions in `types` of the type that has it and of the one it names.
    let (given, mut all) = (types.len(), Vec::new());
    for owner in 0.. {
        let Some(requires) = types.get(owner).map(|ty| ty.requires()) else { break };
        for Requirement(maker) in requires.into_iter().flat_map(|list| list()) {
            let named = types.iter().position(|ty| ty.is(maker.ty)).unwrap_or_else(|| {
                types.push(maker.ty);
                types.len() - 1
            });
            all.push((owner, named, maker));
        }
    }
    let edges: Vec<(usize, usize)> = all.iter().map(|&(owner, named, _)| (owner, named)).collect();
    let winners = (given..types.len()).map(|named| {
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
