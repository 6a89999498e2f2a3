//! Copies of values that need not be `Clone`, made by saving them and loading them again.

use super::value::Purpose;
use super::value::order::Verdicts;
use super::value::read::{Registered, read};
use super::value::record::{Recordable, Recorder};
use crate::cold_drop::ColdDrop;
use crate::type_info::ShortName;
use crate::types::clones::Duplicate;

/// A recorder whose output is this one value.
fn recorded(value: &dyn Recordable) -> Option<ColdDrop<Recorder>> {
    let mut recorder = ColdDrop::new(Recorder::new(Purpose::Save, Verdicts::default()));
    recorder.record(value).is_ok().then_some(recorder)
}

/// A copy of a value, as a save would bring it back.
pub(super) fn copy_by_saving<T: Registered>(value: &T) -> Option<T> {
    read(recorded(value)?.source().at(0)).ok()
}

pub(super) struct BySaving;

impl<T: Registered> Duplicate<T> for BySaving {
    fn duplicate(value: &T) -> T {
        let Some(copy) = copy_by_saving(value) else { cannot_copy(std::any::type_name::<T>()) };
        copy
    }
}

#[cold]
fn cannot_copy(name: &str) -> ! {
    panic!(
        "the hooks of a loaded world work on a copy of it, but a `{}` is not `Clone` and would not load again",
        ShortName(name)
    )
}
