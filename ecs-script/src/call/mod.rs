//! The interface between the host and a VM of either language. It knows columns of bytes, and nothing of the world.
//!
//! A VM holds one script. That keeps scripts out of each other's globals and prototypes, makes the
//! memory budget a script's own, and lets a failed VM be thrown away.

pub(crate) mod budget;
pub(crate) mod context_cache;
pub(crate) mod mistakes;
pub(crate) mod signature;

use crate::call::mistakes::{Element, Failure, MissingName, SilentMistake, UnfitValue};
use crate::call::signature::{Call, EntryPoints, Signature};
use crate::error::SourceLine;
use crate::host::view::ScriptView;
use crate::value::ScriptValue;
use std::sync::Arc;
use std::time::Duration;

/// What a VM is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// It runs the game.
    Fast,
    /// It inlines nothing, so that its traces are whole.
    Plain,
    /// It is slow, and sees mistakes that its language would hide.
    Mistakes,
    /// It is slow, and notes which line stores into this element.
    Traced(Element),
}

/// The host's end of the columns. `provide` and `collect` get `count` elements, aligned for their type.
pub(crate) trait Exchange {
    /// Fills a column before the call.
    fn provide(&mut self, column: usize, values: &mut [u8]);
    /// Takes a writable column after the call.
    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure>;
    /// Hears that the script stored a value that the column cannot hold. Unless this fails, the row
    /// is skipped and may be given any value.
    fn reject(&mut self, element: Element, value: UnfitValue) -> Result<(), Failure>;
    /// Notes the time that `update` took, whether or not it failed.
    fn ran_for(&mut self, time: Duration);
}

/// A loaded script.
pub(crate) trait Vm: Send {
    /// Starts a frame, with the same view that its [`HostLink`] has been given.
    fn begin(&mut self, signature: &Signature, view: &Arc<ScriptView>) -> Result<(), Failure>;
    /// Ends a frame, and lets go of its view.
    fn end(&mut self) {}
    /// Calls `init` or `frame`.
    fn call_setup(&mut self, call: &Call) -> Result<(), Failure>;
    /// Calls `update`. Every call passes the same `signature`.
    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure>;
    /// The bytes that the columns take in the VM, at their peak.
    fn column_bytes(&self) -> usize;
    /// The line that last stored into the traced element, or else the first line of `update`.
    fn blamed(&self) -> Vec<SourceLine>;
    /// What was last stored into the traced element, if that was a number.
    fn traced_number(&self) -> Option<f64>;
    /// The silent mistakes of the last call, which succeeded.
    fn mistakes(&self) -> Vec<SilentMistake>;
    /// The last name that the last call looked for in vain.
    fn missing_name(&self) -> Option<MissingName>;
}

/// A VM in which a script's top level has run, and what that has declared.
pub(crate) struct Loaded {
    pub vm: Box<dyn Vm>,
    pub header: ScriptValue,
    pub entry_points: EntryPoints,
    /// What it gave to `math.randomseed`.
    pub own_seed: Option<u64>,
}
