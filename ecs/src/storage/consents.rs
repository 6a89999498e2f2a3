//! What the user has told one world about types, beyond what their derives say.

use super::Map;
use crate::types::clones::ErasedClones;
use crate::types::codec::Codec;
use crate::types::descriptor::Descriptor;
use std::any::{Any, TypeId};

/// What the registry that loaded a world knows of its types.
#[derive(Default)]
pub(crate) struct SavedTypes {
    /// Those that have a name. One that is not known to clone has a way to copy it by saving it.
    pub(crate) named: Map<TypeId, Option<ErasedClones>>,
    pub(crate) transient: Vec<TypeId>,
}

/// `Clone::clone_from` for two values of one type.
type CloneFrom = fn(&mut dyn Any, &dyn Any);

/// The types that a world may clone, save or leave out, although their derives do not say so.
#[derive(Default)]
pub struct Consents {
    cloneable: Map<TypeId, (ErasedClones, CloneFrom)>,
    transient: Vec<TypeId>,
    /// For the values of `Local`s.
    pub(crate) codecs: Map<TypeId, Codec>,
    /// Types that a save leaves out if it has no codec for them.
    pub(crate) saved_if_possible: Vec<TypeId>,
    pub(crate) saved: SavedTypes,
    /// While this is set, a copy of the world holds the types that were saved, and all others count as transient.
    pub(crate) follows_save: bool,
}

impl Consents {
    pub(crate) fn add_cloneable<T: Clone + 'static>(&mut self) {
        let clone_from: CloneFrom = |to, from| {
            if let (Some(to), Some(from)) = (to.downcast_mut::<T>(), from.downcast_ref()) {
                to.clone_from(from);
            }
        };
        self.add_clones(TypeId::of::<T>(), const { ErasedClones::of::<T>() }, clone_from);
    }

    fn add_clones(&mut self, id: TypeId, clones: ErasedClones, clone_from: CloneFrom) {
        self.cloneable.insert(id, (clones, clone_from));
    }

    pub(crate) fn add_transient(&mut self, id: TypeId) {
        if !self.transient.contains(&id) {
            self.transient.push(id);
        }
    }

    /// Whether snapshots, saves and hashes leave out a component, a resource, a relation or a `Local`.
    pub(crate) fn leaves_out(&self, ty: &Descriptor) -> bool {
        let by_user = || match self.follows_save {
            true => !self.saved.named.contains_key(&ty.id()),
            false => self.transient.contains(&ty.id()),
        };
        ty.is_transient() || by_user()
    }

    /// The same for an event. That has no name, so it is saved unless the user has said otherwise.
    pub(crate) fn leaves_out_event(&self, ty: &Descriptor) -> bool {
        self.transient.contains(&ty.id()) || (self.follows_save && self.saved.transient.contains(&ty.id()))
    }

    /// How to clone a type, if its derive, the user or the registry of a load knows.
    pub(crate) fn clones(&self, ty: &Descriptor) -> Option<ErasedClones> {
        let by_user = || self.cloneable.get(&ty.id()).map(|&(clones, _)| clones);
        ty.clones().or_else(by_user).or_else(|| *self.saved.named.get(&ty.id()).filter(|_| self.follows_save)?)
    }

    /// Overwrites a value with a clone of another of its type. False if that is not known to clone.
    pub(crate) fn clone_value(&self, to: &mut dyn Any, from: &dyn Any) -> bool {
        self.cloneable.get(&from.type_id()).map(|(_, clone_from)| clone_from(to, from)).is_some()
    }
}
