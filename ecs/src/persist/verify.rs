//! Makes sure that a value which is being written would load again.
//!
//! Each is read back as its type. One that had to guess, as an untagged enum does, is recorded again, and
//! must have the same form but for the fields that it never reads. What a type's own code makes of a
//! number or a text is its own affair.

use super::error::PersistError;
use super::value::fault::Fault;
use super::value::read::Notes;
use super::value::record::{Checkpoint, Recordable};
use super::value::{Address, Container, Token, Value};
use super::walk::{Item, Walk};
use std::mem::discriminant;

pub(super) const WOULD_NOT_LOAD: &str = "the value would not load again: ";
const WOULD_DIFFER: &str = "the value would load as a different one; look for an untagged variant that an earlier \
                            one takes, or a field that is left out and has another default";

impl Walk<'_> {
    /// Checks the value that was last recorded: as it is, or as a scene has it.
    #[inline(always)]
    pub(super) fn verify(
        &mut self,
        item: Item<'_>,
        checkpoint: Checkpoint,
        json: Option<Value<'_>>,
    ) -> Result<(), PersistError> {
        let source = self.recorder.source();
        // A value is made anew for each use, since a copy of a fresh one would stall.
        let written = || json.unwrap_or(source.at(checkpoint.start));
        self.notes.restart(!self.recorder.traces.fields.is_empty());
        match item.reader()(written(), &self.notes) {
            Ok(None) => Ok(()),
            Ok(Some(back)) => self.verify_guess(&item, checkpoint, back),
            Err(fault) => Err(item.unwritable(self.world, fault.after(WOULD_NOT_LOAD), written())),
        }
    }

    /// Compares the value with what its type has made of it.
    #[inline(never)]
    fn verify_guess(
        &mut self,
        &item: &Item<'_>,
        checkpoint: Checkpoint,
        back: Box<dyn Recordable>,
    ) -> Result<(), PersistError> {
        let (kinds, end) = (self.recorder.traces.kinds, self.recorder.checkpoint());
        let result = self.recorder.record(&*back).and_then(|_| self.compare(item, checkpoint.start, end.start, kinds));
        self.recorder.rewind(end);
        result.map_err(|fault| item.unwritable(self.world, fault, self.recorder.source().at(checkpoint.start)))
    }

    /// What came back follows the original, and ends the output.
    fn compare(&mut self, item: Item<'_>, original: usize, back: usize, kinds: u64) -> Result<(), Fault> {
        let (bytes, traces) = (&self.recorder.out.bytes, &self.recorder.traces);
        if bytes[original..back] == bytes[back..] {
            return if kinds == traces.kinds { Ok(()) } else { Err(Fault::new(WOULD_DIFFER)) };
        }
        let source = self.recorder.source();
        let Some(fields) = differences(source.at(original), source.at(back), &traces.fields) else {
            return Err(Fault::new(WOULD_DIFFER));
        };
        let Some(&(_, blamed)) = fields.first() else { return Ok(()) };

        // If it makes no odds to leave them out, the type does not read them.
        let mut notes = Notes::default();
        notes.omitted = fields.into_iter().filter_map(|(key, _)| key).collect();
        notes.omitted.sort_unstable();
        let without = self.read_back(item.reader(), original, &notes);
        let source = self.recorder.source();
        match without.and_then(|without| differences(source.at(back), source.at(without.start), &[])) {
            Some(fields) if fields.is_empty() => Ok(()),
            _ => Err(Fault::new(WOULD_DIFFER).at_address(blamed)),
        }
    }
}

/// The addresses of a key and its value.
type Field = (Option<Address>, Option<Address>);

/// The innermost fields of `a` that have another form in `b`, or nothing if they differ outside any field.
/// `b` may lack the `skipped` ones.
fn differences(a: Value<'_>, b: Value<'_>, skipped: &[(&str, &str)]) -> Option<Vec<Field>> {
    let mut fields = Vec::new();
    is_alike(a, b, skipped, &mut fields).then_some(fields)
}

fn is_alike(a: Value<'_>, b: Value<'_>, skipped: &[(&str, &str)], fields: &mut Vec<Field>) -> bool {
    match (a.head(), b.head()) {
        (Token::Container(Container::Map), Token::Container(Container::Map)) => {
            let mut others = b.entries().peekable();
            for (key, value) in a.entries() {
                let before = fields.len();
                let is_same_key = |(other, _): &(Value<'_>, _)| match key.text() {
                    Some(name) => other.text() == Some(name),
                    None => is_alike(key, *other, skipped, fields),
                };
                match others.next_if(is_same_key) {
                    Some((_, other)) if is_alike(value, other, skipped, fields) => continue,
                    Some(_) if key.text().is_some() => {}
                    None if skipped.iter().any(|field| Some(field.1) == key.text()) => {}
                    _ => return false,
                }
                fields.truncate(before);
                fields.push((key.address(), value.address()));
            }
            others.next().is_none()
        }
        (Token::Container(container), Token::Container(other)) => {
            let mut pairs = a.members().zip(b.members());
            container == other
                && a.members().left() == b.members().left()
                && pairs.all(|(a, b)| is_alike(a, b, skipped, fields))
        }
        (Token::Negative(_) | Token::Unsigned(_), Token::Negative(_) | Token::Unsigned(_)) => true,
        (a, b) => discriminant(&a) == discriminant(&b),
    }
}
