//! A snapshot's clones of the values that lie outside the tables: resources, events, payloads and `Local`s.

use super::consents::Consents;
use super::entity::Entity;
use super::value_list::ValueList;
use crate::types::clones::CloneFn;
use crate::types::descriptor::Descriptor;
use crate::unwind::HeldPanic;
use std::any::{Any, TypeId};
use std::ptr;
use std::sync::{Mutex, PoisonError};

/// Makes the [`Copies`] of one type, if that is known to clone.
pub(crate) type NewCopies = fn(&Consents) -> Option<Copies>;

/// A list of values of one type, which knows how to clone them.
pub struct Copies {
    /// A `Local` need not be `Sync`, so even a clone of one is made under a lock.
    values: Mutex<ValueList>,
    method: Method,
}

/// How a value is cloned.
#[derive(Clone, Copy)]
enum Method {
    Bytes,
    Whole(CloneFn),
    /// Its bytes are copied, and then the part at this offset is cloned over its copy.
    Part(CloneFn, usize),
}

impl Copies {
    /// `None` if the type is not known to clone.
    pub(crate) fn new(ty: &'static Descriptor, consents: &Consents) -> Option<Self> {
        let method = consents.clones(ty)?.for_type(ty.id()).map_or(Method::Bytes, Method::Whole);
        Some(Self { values: Mutex::new(ValueList::new(ty)), method })
    }

    /// For pairs that were removed: a source, a target and a payload, which the descriptor is of.
    pub(crate) fn of_removals<R: Send + 'static>(payload: &Descriptor, consents: &Consents) -> Option<Self> {
        let (ty, offset) = (Descriptor::plain::<(Entity, Entity, R)>(), std::mem::offset_of!((Entity, Entity, R), 2));
        let clone = consents.clones(payload)?.for_type(TypeId::of::<R>());
        let method = if let Some(clone) = clone { Method::Part(clone, offset) } else { Method::Bytes };
        Some(Self { values: Mutex::new(ValueList::new(ty)), method })
    }

    #[inline]
    pub(crate) fn values(&mut self) -> &mut ValueList {
        self.values.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a clone of each value. Panics if they are of another type.
    #[inline]
    pub(crate) fn extend<T: 'static>(&mut self, originals: &[T]) {
        // SAFETY: a slice is so many values of its type.
        unsafe { self.extend_raw(TypeId::of::<T>(), originals.as_ptr().cast(), originals.len()) };
    }

    /// Adds a clone of one value. Panics if it is of another type.
    pub(crate) fn push(&mut self, original: &dyn Any) {
        // SAFETY: the reference points at one value of that type.
        unsafe { self.extend_raw(original.type_id(), ptr::from_ref(original).cast(), 1) };
    }

    /// # Safety
    /// `from` must point at `count` values of the type `id`, which may be read.
    unsafe fn extend_raw(&mut self, id: TypeId, from: *const u8, count: usize) {
        let (method, values) = (self.method, self.values());
        assert!(values.ty().id() == id, "copies keep their type");
        let size = values.ty().layout().size();
        // SAFETY: the values are of the list's type, `extend_with` gives room for `count`, and the method is that of
        // the type. A panic in `Part` leaks the clones so far.
        unsafe {
            values.extend_with(count, |to| match method {
                Method::Bytes => ptr::copy_nonoverlapping(from, to, count * size),
                Method::Whole(clone) => clone(from, to, count),
                Method::Part(clone, offset) => {
                    ptr::copy_nonoverlapping(from, to, count * size);
                    (0..count).map(|row| row * size + offset).for_each(|at| clone(from.add(at), to.add(at), 1));
                }
            });
        }
    }

    fn blank(&self) -> Self {
        let ty = self.values.lock().unwrap_or_else(PoisonError::into_inner).ty();
        Self { values: Mutex::new(ValueList::new(ty)), method: self.method }
    }

    fn append_to(&self, other: &mut Self) {
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the list has so many values of its type, and the lock is held.
        unsafe { other.extend_raw(values.ty().id(), values.as_mut_ptr(), values.len()) };
    }
}

/// A place for the [`Copies`] of each of a world's resources, logs or relations, or of a system's `Local`s.
#[derive(Default)]
pub struct Shelf(Vec<Option<Copies>>);

impl Shelf {
    /// Makes the place at a position, unless it is there. `None` if the type is not known to clone.
    pub(crate) fn prepare(&mut self, at: usize, new: impl FnOnce() -> Option<Copies>) -> Option<&mut Copies> {
        self.0.resize_with(self.0.len().max(at + 1), || None);
        if self.0[at].is_none() {
            self.0[at] = new();
        }
        self.0[at].as_mut()
    }

    pub(crate) fn get(&mut self, at: usize) -> Option<&mut Copies> {
        self.0.get_mut(at)?.as_mut()
    }

    /// Clones all that another shelf holds. This one must hold no values.
    pub(crate) fn fill_from(&mut self, other: &Self) {
        for (at, copies) in other.0.iter().enumerate().filter_map(|(at, copies)| Some((at, copies.as_ref()?))) {
            copies.append_to(self.prepare(at, || Some(copies.blank())).expect("it was just made"));
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|it| it.values.lock().unwrap_or_else(PoisonError::into_inner).bytes()).sum()
    }

    /// Drops the values, and keeps the memory.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        self.0.iter_mut().flatten().for_each(|copies| copies.values().clear(panic));
    }
}
