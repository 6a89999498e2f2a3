//! The numbers by which a world knows its archetypes, component types and logs.

/// Names one archetype of one world: a table of the entities that have the same component types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    pub(crate) const EMPTY: Self = Self(0);
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// Stands for a type that the world has never seen, and so is in no archetype.
    pub(crate) const NONE: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LogId(pub(crate) u32);
