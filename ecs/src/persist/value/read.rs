//! Reads a value as a type, and refuses what the type would drop.
//!
//! A struct may leave a field unread if it names it, as by the type `IgnoredAny`, or if it writes that
//! field itself, as with `skip_deserializing` or a tag.

use super::fault::Fault;
use super::order::Verdicts;
use super::record::{Recordable, Recorder};
use super::replay::{replay, replay_unborrowed};
use super::underlay::Underlay;
use super::{Address, Purpose, Value};
use crate::persist::error::{nearest, unknown};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};

type Result<T = ()> = std::result::Result<T, Fault>;

/// No type writes so many fields that it does not read, and a file may have millions.
const MAX_UNREAD: usize = 1000;

/// What one reading does otherwise than a load, and what it saw.
#[derive(Default)]
pub(in crate::persist) struct Notes<'a> {
    /// What the value inherits.
    pub(super) underlay: Option<&'a Underlay<'a>>,
    /// Whether the type had to tell from the data what it is, and so may have told wrongly.
    pub(in crate::persist) has_guessed: Cell<bool>,
    /// Given in place of each collection's length.
    pub(in crate::persist) size_hint: Option<usize>,
    /// The keys of entries to leave out, ascending.
    pub(in crate::persist) omitted: Vec<Address>,
    /// A field to give under another name.
    renamed: Option<Box<(Unread, &'static &'static str)>>,
    /// Whether the type passed over the field that it was last given.
    pub(super) was_ignored: Cell<bool>,
    unread: RefCell<Vec<Unread>>,
}

/// A struct or a variant, and the fields that it reads.
#[derive(Clone, Copy)]
pub(super) struct Struct<'a> {
    pub(super) name: &'a str,
    pub(super) fields: &'static [&'static str],
}

#[derive(Clone)]
struct Unread {
    owner: String,
    known: &'static [&'static str],
    name: String,
    /// Where it was first met.
    object: Option<Address>,
    key: Option<Address>,
}

impl Unread {
    fn is(&self, owner: Struct<'_>, key: Value<'_>) -> bool {
        self.owner == owner.name && self.known == owner.fields && self.name == key.text().unwrap_or_default()
    }

    fn fault(&self) -> Fault {
        Fault::new(unknown("field", &self.name, self.known)).at_address(self.key)
    }
}

impl Notes<'_> {
    /// Whether a field was passed over, in a reading that is not itself a part of the check for that.
    #[inline]
    fn needs_check(&self) -> bool {
        self.has_unread() && self.renamed.is_none()
    }

    /// Forgets what the last reading saw.
    #[inline]
    pub(in crate::persist) fn restart(&mut self, has_guessed: bool) {
        (*self.has_guessed.get_mut(), *self.was_ignored.get_mut()) = (has_guessed, false);
        if self.has_unread() {
            self.unread.get_mut().clear();
        }
    }

    #[inline]
    fn has_unread(&self) -> bool {
        !self.unread.borrow().is_empty()
    }

    #[inline]
    pub(super) fn alters_keys(&self) -> bool {
        self.renamed.is_some() || !self.omitted.is_empty()
    }

    #[inline]
    pub(super) fn key_to_give<'a>(&self, owner: Option<Struct<'_>>, key: Value<'a>) -> Option<Value<'a>> {
        match (&self.renamed, owner) {
            (Some(renamed), Some(owner)) if renamed.0.is(owner, key) => Some(Value::Name(renamed.1, 0)),
            _ if !self.omitted.is_empty() && self.omitted.binary_search(&key.address()?).is_ok() => None,
            _ => Some(key),
        }
    }

    pub(super) fn add_unread(&self, owner: Struct<'_>, object: Value<'_>, key: Value<'_>) -> Result {
        let (mut unread, name) = (self.unread.borrow_mut(), key.text().unwrap_or_default());
        if !owner.fields.contains(&name) && !unread.iter().any(|field| field.is(owner, key)) {
            let (object, key) = (object.address(), key.address());
            unread.push(Unread { owner: owner.name.into(), known: owner.fields, name: name.into(), object, key });
        }
        if unread.len() > MAX_UNREAD { Err(unread[MAX_UNREAD].fault()) } else { Ok(()) }
    }

    /// A field that is missing is most often one that is misspelt.
    #[cold]
    pub(super) fn explain(&self, fault: Fault, object: Value<'_>) -> Fault {
        let unread = self.unread.borrow();
        let mut here = unread.iter().filter(|field| fault.is_missing_field() && field.object == object.address());
        match (here.clone().find(|field| nearest(&field.name, field.known).is_some()), here.next_back()) {
            (Some(misspelt), _) => misspelt.fault(),
            (None, Some(other)) => Fault::new(format!("{}; {fault}", other.fault())).at_address(other.key),
            (None, None) => fault,
        }
    }
}

/// A type that the user gives to a registry.
pub(in crate::persist) trait Registered: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Registered for T {}

#[inline]
pub(in crate::persist) fn read<T: Registered>(value: Value<'_>) -> Result<T> {
    read_with(value, &Notes::default())
}

/// [`read`] for a value that may lie over others.
#[inline]
pub(in crate::persist) fn read_over<T: Registered>(value: Value<'_>, underlay: Option<&Underlay<'_>>) -> Result<T> {
    read_with(value, &Notes { underlay, ..Notes::default() })
}

#[inline]
fn read_with<T: Registered>(value: Value<'_>, notes: &Notes) -> Result<T> {
    let result = replay::<T>(value, notes)?;
    if notes.needs_check() {
        check_unread(&result, value, notes, read_back::<T>)?;
    }
    Ok(result)
}

/// Reads a type that cannot write, and so may pass over no field but those that it names.
pub(in crate::persist) fn read_strictly<T: DeserializeOwned>(
    value: Value<'_>,
    underlay: Option<&Underlay<'_>>,
) -> Result<T> {
    let notes = Notes { underlay, ..Notes::default() };
    let result = replay::<T>(value, &notes)?;
    notes.unread.into_inner().first().map_or(Ok(result), |field| Err(field.fault()))
}

/// [`read`] for a type that a macro has found to be [`Saveable`](crate::persist::Saveable).
pub(in crate::persist) fn read_unborrowed<T>(value: Value<'_>, notes: &Notes) -> Result<T>
where
    T: Serialize + Deserialize<'static> + 'static,
{
    let result = replay_unborrowed::<T>(value, notes)?;
    if notes.needs_check() {
        check_unread(&result, value, notes, read_back_unborrowed::<T>)?;
    }
    Ok(result)
}

/// Reads a value that is being written as its own type, to see that it would load. It gives the result only if the
/// notes say that the type has guessed, since that must then be compared with the original.
pub(in crate::persist) type ReadBack = fn(Value<'_>, &Notes) -> Result<Option<Box<dyn Recordable>>>;

pub(in crate::persist) fn read_back<T: Registered>(
    value: Value<'_>,
    notes: &Notes,
) -> Result<Option<Box<dyn Recordable>>> {
    Ok(boxed_if_guessed(read_with::<T>(value, notes)?, notes))
}

pub(in crate::persist) fn read_back_unborrowed<T>(
    value: Value<'_>,
    notes: &Notes,
) -> Result<Option<Box<dyn Recordable>>>
where
    T: Serialize + Deserialize<'static> + 'static,
{
    Ok(boxed_if_guessed(read_unborrowed::<T>(value, notes)?, notes))
}

fn boxed_if_guessed<T: Serialize + 'static>(back: T, notes: &Notes) -> Option<Box<dyn Recordable>> {
    if notes.has_guessed.get() { Some(Box::new(back)) } else { None }
}

/// Refuses a field that the type has passed over in reading `value`, unless the type writes that field itself.
fn check_unread(result: &dyn Recordable, value: Value<'_>, notes: &Notes, read_again: ReadBack) -> Result {
    let mut recorder = Recorder::new(Purpose::Checksum, Verdicts::default());
    recorder.lists_fields = true;
    // In any order, since two readings may differ in that.
    let mut bytes_of = |value: &dyn Recordable| {
        recorder.out.bytes.clear();
        let _ = recorder.record(value);
        let sum = recorder.out.bytes.iter().fold(0_u64, |sum, &byte| sum.wrapping_add((u64::from(byte) + 1).pow(7)));
        (sum, std::mem::take(&mut recorder.traces.fields))
    };
    let (bytes, written) = bytes_of(result);
    for field in notes.unread.borrow().iter() {
        let is_written = |name: &str| written.contains(&(&field.owner, name));
        // It may be written under this name and read under another, which a default would hide.
        let mut is_read_as = |name| {
            let notes = Notes { renamed: Some(Box::new((field.clone(), name))), ..Notes::default() };
            notes.has_guessed.set(true);
            read_again(value, &notes).ok().flatten().is_some_and(|other| bytes_of(&*other).0 != bytes)
        };
        if !is_written(&field.name) || field.known.iter().any(|name| !is_written(name) && is_read_as(name)) {
            return Err(field.fault());
        }
    }
    Ok(())
}
