//! Remembers which parts of `ctx` a VM has, since most stay the same from call to call and need not be made again.

use super::signature::{Call, Signature};
use crate::host::view::ScriptView;
use crate::value::ScriptValue;
use crate::world::shared::SharedValues;
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct ContextCache {
    /// The VM's `input`, `events` and `params`, each unless it is too large to keep a copy of.
    parts: [Option<ScriptValue>; 3],
    shared: Option<Arc<SharedValues>>,
}

/// The names in `ctx.shared`, each with its value unless the VM has that already.
pub(crate) type SharedNews<'a> = Vec<(&'a str, Option<Cow<'a, ScriptValue>>)>;

/// Roughly what `ctx.shared` and `ctx.events` take in a VM.
pub(crate) fn context_bytes(view: &ScriptView) -> usize {
    // A VM's tables take several times the plain size of their values, and `frame` works on a second copy.
    view.events.bytes() + 8 * view.shared.data.size() + 128 * view.shared.numbers.len()
}

impl ContextCache {
    /// `input` and `events`, as far as they are new.
    pub fn news<'a>(&mut self, view: &'a ScriptView) -> [Option<&'a ScriptValue>; 2] {
        [self.update(0, &view.input), self.update(1, &view.events)]
    }

    /// `None` if nothing in it is new.
    pub fn new_shared<'a>(&mut self, signature: &Signature, view: &'a ScriptView) -> Option<SharedNews<'a>> {
        let (now, old) = (&view.shared, self.shared.replace(Arc::clone(&view.shared)));
        if !signature.has_shared {
            return old.is_none().then(Vec::new);
        }
        let is_kept = |name| old.as_ref().is_some_and(|old| old.has_same_data(now, name));
        let news = || now.iter().map(|(name, value)| (name, (!is_kept(name)).then_some(value))).collect();
        old.as_ref().is_none_or(|old| !old.is_same(now)).then(news)
    }

    pub fn new_params<'a>(&mut self, call: &'a Call) -> Option<&'a ScriptValue> {
        self.update(2, &call.params)
    }

    fn update<'a>(&mut self, part: usize, now: &'a ScriptValue) -> Option<&'a ScriptValue> {
        const WORTH_KEEPING: usize = 8192;
        self.parts[part].as_ref().is_none_or(|cache| cache != now).then(|| {
            self.parts[part] = (now.bytes() < WORTH_KEEPING).then(|| now.clone());
            now
        })
    }
}
