//! Words the notices and the hints about a script's mistakes, with the names that the script itself uses.

use super::program::Program;
use crate::call::mistakes::{Element, MissingName, SilentMistake};
use crate::call::signature::WATCHED_ROWS;

impl Program {
    /// Words the notice about a silent mistake.
    pub fn explain(&self, mistake: &SilentMistake) -> String {
        let first_index = self.source.lang.first_index();
        match mistake {
            SilentMistake::Outside { column, key } => {
                let column = self.signature.shape.path_to(*column, first_index).unwrap_or_default();
                let last = if first_index == 0 { "q.count - 1" } else { "q.count" };
                format!("stores outside q{column}, to no effect: its rows go from {first_index} to {last}, not {key}")
            }
            SilentMistake::ReadOnly(column) => format!(
                "stores into q{}, to no effect: only the columns of `write` and `state` are copied back",
                self.signature.shape.path_to(*column, first_index).unwrap_or_default()
            ),
            SilentMistake::Others(column) => {
                format!("stores into {column}, to no effect: to change another entity, use `ctx.insert` or an event")
            }
            SilentMistake::Converted(element, value) => format!(
                "stores {value} in {}, and the typed array makes a number of it; with up to {WATCHED_ROWS} entities \
                 that is an error",
                self.spell(*element)
            ),
            SilentMistake::Key(complaint) => {
                format!("{complaint} (if the game has keys of its own, list them with `ScriptsBuilder::keys`)")
            }
            SilentMistake::Context(key) => format!(
                "uses `{key}` of its first argument, which has no such thing; `update(ctx, q)` is called once for \
                 many entities, and finds their columns in `q`"
            ),
        }
    }

    /// The notices about an `init` or a `frame` that is `local` and never used, and so was meant for the host.
    pub fn hidden_entry_points(&self) -> impl Iterator<Item = String> {
        let text = &self.source.text;
        let is_hidden = |name: &&str| {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
            let declaration = format!("local function {name}(");
            text.lines().any(|line| line.starts_with(&declaration)) && words.filter(|word| word == name).count() == 1
        };
        let names = ["init", "frame"].into_iter().filter(is_hidden);
        names.map(|name| format!("`{name}` is `local`, so it never runs; write `function {name}(ctx)`"))
    }

    /// An element as the script would spell it.
    pub fn spell(&self, element: Element) -> String {
        let first_index = self.source.lang.first_index();
        let column = self.signature.shape.path_to(element.column, first_index).unwrap_or_default();
        if self.signature.is_buffer(element.column) {
            format!("q{column} at byte {}", element.row * self.signature.columns[element.column].scalar.size())
        } else {
            format!("q{column}[{}]", element.row + first_index)
        }
    }

    /// Says why a name was not there, from what the header lists.
    pub fn hint(&self, miss: &MissingName) -> String {
        let (query, key) = (&self.header.query, &miss.key);
        let lists = [
            ("read", &query.read),
            ("write", &query.write),
            ("read_optional", &query.read_optional),
            ("without", &query.without),
        ];
        let Some(asked) = miss.owner.strip_prefix("q.").filter(|name| lists.iter().any(|list| list.0 == *name)) else {
            return miss.hint();
        };
        match lists.iter().find(|list| list.1.contains(key)).map(|list| list.0) {
            Some("read_optional") if asked == "read_optional" => {
                format!("`{key}` is optional, and the entities of this call lack it")
            }
            Some("without") => format!("`{key}` is in `without`, so no entity of the call has it"),
            Some(list) if asked == "write" => {
                format!(
                    "`{key}` is in `{list}`; use `q.{list}.{key}`, or move it to `write` in the header to change it"
                )
            }
            Some(list) => format!("`{key}` is in `{list}`; use `q.{list}.{key}`"),
            None => format!("`{key}` is not in the header's `query.{asked}`{}", miss.suggestion()),
        }
    }
}
