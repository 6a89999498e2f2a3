//! Copies of values whose types are not bound by `Clone`, since only their derives, or the user, know of it.

use super::Map;
use super::codec::Codec;
use super::column::RowClones;
use super::unwind::HeldPanic;
use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

/// How to clone a type, if a derive has found out.
pub type Cloner<T> = Option<Clones<T>>;

/// How to clone a type.
pub struct Clones<T> {
    pub(crate) one: fn(&T) -> T,
    pub(super) rows: RowClones,
}

impl<T: Copy + 'static> Clones<T> {
    pub(crate) const COPY: Cloner<T> = Some(Self { one: T::clone, rows: RowClones::of_copy::<T>() });
}

impl<T: Clone + 'static> Clones<T> {
    pub(crate) const CLONE: Cloner<T> = Some(Self { one: T::clone, rows: RowClones::of_clone::<T>() });
}

/// A way to copy values of `T` other than `Clone`.
#[cfg(feature = "serde")]
pub(crate) trait Duplicate<T> {
    fn duplicate(value: &T) -> T;
}

#[cfg(feature = "serde")]
impl<T: 'static> Clones<T> {
    pub(crate) fn by<D: Duplicate<T>>() -> Self {
        Self { one: D::duplicate, rows: RowClones::by::<T, D>() }
    }
}

/// How to clone one type, with its `fn(&T) -> T`.
pub(crate) struct ErasedClones(RowClones, Box<dyn Any + Send + Sync>);

impl ErasedClones {
    pub(crate) fn new<T: 'static>(Clones { one, rows }: Clones<T>) -> Self {
        Self(rows, Box::new(one))
    }
}

/// What the registry that loaded a world knows of its types.
#[derive(Default)]
pub(crate) struct SavedTypes {
    /// Those that have a name. One that is not known to clone is copied by saving it.
    pub(crate) named: Map<TypeId, Option<Arc<ErasedClones>>>,
    pub(crate) transient: Vec<TypeId>,
}

/// What the user has said of types, beyond their derives.
#[derive(Default)]
pub struct Consents {
    /// With the type's `clone_from`.
    cloneable: Map<TypeId, (ErasedClones, fn(&mut dyn Any, &dyn Any))>,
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
        let clone_from = |to: &mut dyn Any, from: &dyn Any| {
            to.downcast_mut::<T>().zip(from.downcast_ref()).into_iter().for_each(|(to, from)| to.clone_from(from));
        };
        let clones = ErasedClones::new(Clones::<T>::CLONE.expect("it is `Clone`"));
        self.cloneable.insert(TypeId::of::<T>(), (clones, clone_from));
    }

    pub(crate) fn add_transient(&mut self, id: TypeId) {
        if !self.transient.contains(&id) {
            self.transient.push(id);
        }
    }

    pub(crate) fn is_transient(&self, id: TypeId) -> bool {
        if self.follows_save { !self.saved.named.contains_key(&id) } else { self.transient.contains(&id) }
    }

    /// An event has no name, so it is saved unless the user has said otherwise.
    pub(crate) fn is_transient_event(&self, id: TypeId) -> bool {
        self.transient.contains(&id) || (self.follows_save && self.saved.transient.contains(&id))
    }

    fn erased_clones(&self, id: TypeId) -> Option<&ErasedClones> {
        let by_saving = || self.saved.named.get(&id).filter(|_| self.follows_save)?.as_deref();
        self.cloneable.get(&id).map(|(clones, _)| clones).or_else(by_saving)
    }

    pub(crate) fn clone_of<T: 'static>(&self, declared: Cloner<T>) -> Option<fn(&T) -> T> {
        declared.map(|clones| clones.one).or_else(|| self.erased_clones(TypeId::of::<T>())?.1.downcast_ref().copied())
    }

    /// Overwrites a value with a clone of another of its type. False if that is not known to clone.
    pub(crate) fn clone_value(&self, to: &mut dyn Any, from: &dyn Any) -> bool {
        self.cloneable.get(&from.type_id()).map(|(_, clone_from)| clone_from(to, from)).is_some()
    }

    pub(super) fn row_clones(&self, id: TypeId) -> Option<RowClones> {
        self.erased_clones(id).map(|clones| clones.0)
    }
}

/// Makes the [`Copies`] of one type, if that is known to clone.
pub(crate) type NewCopies = fn(&Consents) -> Option<Copies>;

/// A list of values of one type, which knows how to clone them.
pub struct Copies(Box<dyn AnyList>);

struct List<T> {
    /// A `Local` need not be `Sync`.
    values: Mutex<Vec<T>>,
    clone: Arc<dyn Fn(&T) -> T + Send + Sync>,
}

trait AnyList: Any + Send + Sync {
    fn blank(&self) -> Copies;
    fn append_to(&self, other: &mut Copies);
    fn clear(&mut self, panic: &mut HeldPanic);
}

impl<T: Send + 'static> AnyList for List<T> {
    fn blank(&self) -> Copies {
        Copies(Box::new(Self { values: Mutex::default(), clone: Arc::clone(&self.clone) }))
    }

    fn append_to(&self, other: &mut Copies) {
        other.extend(self.values.lock().unwrap_or_else(PoisonError::into_inner).iter());
    }

    fn clear(&mut self, panic: &mut HeldPanic) {
        drop_all(self.values.get_mut().unwrap_or_else(PoisonError::into_inner), panic);
    }
}

pub(crate) fn drop_all<T>(values: &mut Vec<T>, panic: &mut HeldPanic) {
    match std::mem::needs_drop::<T>() {
        true => values.drain(..).for_each(|value| panic.catch(|| drop(value))),
        false => values.clear(),
    }
}

impl Copies {
    pub(crate) fn new<T: Send + 'static>(clone: impl Fn(&T) -> T + Send + Sync + 'static) -> Self {
        Self(Box::new(List { values: Mutex::default(), clone: Arc::new(clone) }))
    }

    fn list<T: 'static>(&mut self) -> &mut List<T> {
        (&mut *self.0 as &mut dyn Any).downcast_mut().expect("copies keep their type")
    }

    pub(crate) fn values<T: 'static>(&mut self) -> &mut Vec<T> {
        self.list().values.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn extend<'a, T: 'static>(&mut self, originals: impl IntoIterator<Item = &'a T>) {
        let List { values, clone } = self.list::<T>();
        values.get_mut().unwrap_or_else(PoisonError::into_inner).extend(originals.into_iter().map(&**clone));
    }
}

/// A place for the [`Copies`] of each of a world's resources, logs or relations, or of a system's `Local`s.
#[derive(Default)]
pub struct Shelf(Vec<Option<Copies>>);

impl Shelf {
    /// `None` if the type is not known to clone.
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

    /// It is empty.
    pub(crate) fn fill_from(&mut self, other: &Self) {
        for (at, copies) in other.0.iter().enumerate().filter_map(|(at, copies)| Some((at, copies.as_ref()?))) {
            copies.0.append_to(self.prepare(at, || Some(copies.0.blank())).expect("it was just made"));
        }
    }

    /// Keeps the memory.
    pub(crate) fn clear(&mut self, panic: &mut HeldPanic) {
        self.0.iter_mut().flatten().for_each(|copies| copies.0.clear(panic));
    }
}

/// A component, resource, event or relation, as a snapshot sees it.
#[derive(Clone, Copy)]
pub struct Facts {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// By its derive.
    pub(crate) is_transient: bool,
}

impl Facts {
    pub(crate) fn of<T: 'static>(is_transient: bool) -> Self {
        Self { id: TypeId::of::<T>(), name: std::any::type_name::<T>(), is_transient }
    }

    pub(crate) fn is_left_out(&self, consents: &Consents) -> bool {
        self.is_transient || consents.is_transient(self.id)
    }
}
