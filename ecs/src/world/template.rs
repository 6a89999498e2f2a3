//! The components of one entity, to be spawned many times in any world.

use crate::types::descriptor::Identity;
use crate::types::maker::Maker;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

pub(crate) struct Template {
    /// Equal for just those templates that have the same types in the same order. A world remembers where
    /// each shape leads, so that grows with the shapes and not with the templates.
    shape: u32,
    /// None has the type of another.
    makers: Box<[Maker]>,
}

impl Template {
    pub(crate) fn new(makers: Vec<Maker>) -> Self {
        static SHAPES: Mutex<BTreeMap<Vec<Identity>, u32>> = Mutex::new(BTreeMap::new());
        let types: Vec<Identity> = makers.iter().map(|maker| maker.ty().identity()).collect();
        assert!((0..types.len()).all(|at| !types[..at].contains(&types[at])), "a template has each type once");
        let mut shapes = SHAPES.lock().unwrap_or_else(PoisonError::into_inner);
        let next = u32::try_from(shapes.len()).expect("there are fewer than 2^32 shapes");
        Self { shape: *shapes.entry(types).or_insert(next), makers: makers.into() }
    }

    #[inline]
    pub(super) fn shape(&self) -> u32 {
        self.shape
    }

    #[inline]
    pub(crate) fn makers(&self) -> &[Maker] {
        &self.makers
    }
}
