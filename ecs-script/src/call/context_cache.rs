//! Remembers which parts of `ctx` a VM has, since most stay the same from call to call and need not be made again.

use super::signature::Call;
use crate::host::view::ScriptView;
use crate::value::ScriptValue;

/// The VM's `input`, `shared`, `events` and `params`, each unless it is too large to keep a copy of.
#[derive(Default)]
pub(crate) struct ContextCache([Option<ScriptValue>; 4]);

impl ContextCache {
    /// `input`, `shared` and `events`, as far as they are new.
    pub fn news<'a>(&mut self, view: &'a ScriptView) -> [Option<&'a ScriptValue>; 3] {
        [self.update(0, &view.input), self.update(1, &view.shared), self.update(2, &view.events)]
    }

    pub fn new_params<'a>(&mut self, call: &'a Call) -> Option<&'a ScriptValue> {
        self.update(3, &call.params)
    }

    fn update<'a>(&mut self, part: usize, now: &'a ScriptValue) -> Option<&'a ScriptValue> {
        const WORTH_KEEPING: usize = 8192;
        self.0[part].as_ref().is_none_or(|cache| cache != now).then(|| {
            self.0[part] = (now.bytes() < WORTH_KEEPING).then(|| now.clone());
            now
        })
    }
}
