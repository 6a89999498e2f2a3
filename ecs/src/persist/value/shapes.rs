//! The lists of field names that a save spells once and then refers to by number.

use crate::storage::Map;

#[derive(Default)]
pub(in crate::persist) struct Shapes {
    in_order: Vec<Vec<&'static str>>,
    numbers: Map<Vec<&'static str>, usize>,
    /// A column asks for the same one many times.
    last: usize,
}

impl Shapes {
    pub(in crate::persist) fn all(&self) -> &[Vec<&'static str>] {
        &self.in_order
    }

    #[inline]
    pub(super) fn last(&self) -> usize {
        self.last
    }

    #[inline]
    pub(super) fn number_of(&mut self, names: &[&'static str]) -> usize {
        let is_same =
            |last: &Vec<&str>| last.len() == names.len() && last.iter().zip(names).all(|(&a, &b)| std::ptr::eq(a, b));
        if !self.in_order.get(self.last).is_some_and(is_same) {
            self.last = self.numbers.get(names).copied().unwrap_or_else(|| self.add(names.to_vec()));
        }
        self.last
    }

    fn add(&mut self, names: Vec<&'static str>) -> usize {
        self.numbers.insert(names.clone(), self.in_order.len());
        self.in_order.push(names);
        self.in_order.len() - 1
    }

    /// Takes out all but the first few.
    pub(super) fn split_off(&mut self, kept: usize) -> Vec<Vec<&'static str>> {
        let rest = self.in_order.split_off(kept);
        rest.iter().for_each(|names| _ = self.numbers.remove(names));
        rest
    }

    /// Numbers all but the first few by their names, and not by which was met first.
    pub(super) fn sort_from(&mut self, kept: usize) {
        let mut rest = self.split_off(kept);
        rest.sort_unstable();
        rest.into_iter().for_each(|names| _ = self.add(names));
    }
}
