//! Keeps a spatial index that was built from entities' positions, for later runs and other systems that come with the
//! same points.
//!
//! Lists of points are compared by their bits, since some writes bypass change detection. So what is reused is what would
//! have been built. Points that move differ early in the list, so then the comparison costs nothing.

use super::points::Points;
use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// All that a world's systems keep.
#[derive(Default)]
pub(crate) struct Shelf(Mutex<Vec<Weak<dyn Any + Send + Sync>>>);

impl Shelf {
    fn entries(&self) -> MutexGuard<'_, Vec<Weak<dyn Any + Send + Sync>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Built<T> {
    pub(crate) points: Points,
    pub(crate) value: T,
    /// What else the value depends on, such as the bits of a grid's radius. `None` if it is good for one run only.
    purpose: Option<u32>,
}

/// One system's hold on a [`Built`].
#[derive(Default)]
pub(crate) struct Kept<T> {
    current: Arc<Built<T>>,
    /// The memory to build in while another system still holds the current one.
    spare: Option<Arc<Built<T>>>,
}

impl<T: Default + Send + Sync + 'static> Kept<T> {
    #[inline(always)]
    pub(crate) fn get(&self) -> &Built<T> {
        &self.current
    }

    /// Finds or builds the value for some points, which must be filled anew afterwards: a build keeps them, and hands back
    /// its old list to reuse. `build` overwrites any old value. It is told whether the points are those of the last call,
    /// and returns false if its value lacks something that another system would need.
    pub(crate) fn update(
        &mut self,
        shelf: &Shelf,
        points: &mut Points,
        purpose: u32,
        build: impl FnOnce(&mut T, &Points, bool) -> bool,
    ) {
        let is_repeat = self.current.points.is_same(points);
        if is_repeat && self.current.purpose == Some(purpose) {
            return;
        }
        let mut entries = shelf.entries();
        let mut others = entries.iter().filter_map(|entry| entry.upgrade()?.downcast::<Built<T>>().ok());
        if let Some(found) = others.find(|other| other.purpose == Some(purpose) && other.points.is_same(points)) {
            (self.current, self.spare) = (found, None);
            return;
        }
        if Arc::strong_count(&self.current) > 1 {
            let spare = self.spare.take().filter(|spare| Arc::strong_count(spare) == 1).unwrap_or_default();
            self.spare = Some(std::mem::replace(&mut self.current, spare));
        }
        entries
            .retain(|entry| entry.strong_count() > 0 && !std::ptr::addr_eq(entry.as_ptr(), Arc::as_ptr(&self.current)));
        drop(entries);
        let built = Arc::get_mut(&mut self.current).expect("nobody else holds it, and it has left the shelf");
        std::mem::swap(&mut built.points, points);
        // If `build` panics, its half-built value must not be reused.
        built.purpose = None;
        built.purpose = build(&mut built.value, &built.points, is_repeat).then_some(purpose);
        shelf.entries().push(Arc::downgrade(&self.current) as Weak<dyn Any + Send + Sync>);
    }
}
