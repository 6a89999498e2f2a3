//! Words a script's mistakes in the terms of its own text.

use crate::Lang;
use crate::error::{ErrorKind, Fault, nearest, unknown};
use crate::program::Program;
use crate::vm::{Cell, Miss, Slip};

impl Program {
    /// Words the notice about a slip.
    pub fn explain(&self, slip: &Slip) -> String {
        let first_index = self.source.lang.first_index();
        match slip {
            Slip::Outside { column, key } => {
                let column = self.signature.shape.path_to(*column, first_index).unwrap_or_default();
                let last = if first_index == 0 { "q.count - 1" } else { "q.count" };
                format!("stores outside q{column}, to no effect: its rows go from {first_index} to {last}, not {key}")
            }
            Slip::Context(key) => format!(
                "uses `{key}` of its first argument, which has no such thing; `update(ctx, q)` is called once for \
                 many entities, and finds their columns in `q`"
            ),
        }
    }

    /// A cell as the script would spell it.
    pub fn spell(&self, cell: Cell) -> String {
        let first_index = self.source.lang.first_index();
        let column = self.signature.shape.path_to(cell.column, first_index).unwrap_or_default();
        if self.signature.buffers {
            format!("q{column} at byte {}", cell.row * self.columns[cell.column].scalar().size())
        } else {
            format!("q{column}[{}]", cell.row + first_index)
        }
    }

    /// Says why a name was not there.
    pub fn hint(&self, miss: &Miss) -> String {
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

impl Fault {
    /// Whether a name that was not there could have caused it.
    pub fn may_follow_a_miss(&self, lang: Lang) -> bool {
        let signs: &[&str] = match lang {
            Lang::Lua => &["nil", "nothing", "missing argument"],
            Lang::Js => &["undefined", "nothing", "NaN", "not a function", "not iterable"],
        };
        !matches!(self.kind, ErrorKind::Timeout | ErrorKind::Memory) && signs.iter().any(|it| self.message.contains(it))
    }
}

impl Miss {
    /// Says why a name was not there, without the header's help.
    pub fn hint(&self) -> String {
        let Self { owner, key, known } = self;
        let header = |part: &str| format!("`{key}` is not in the header's `{part}`{}", self.suggestion());
        match owner.as_str() {
            "" if key == "require" => "`require` works only at the top level of a file".to_owned(),
            "" => format!("`{key}` is not defined{}", self.suggestion()),
            "q.state" | "ctx.params" | "ctx.events" | "ctx.others" => header(owner.rsplit('.').next().unwrap_or(owner)),
            "ctx.shared" => format!("`ctx.shared.{key}` has not been set yet{}", self.suggestion()),
            _ => format!("`{owner}`: {}", unknown("field", key, known)),
        }
    }

    fn suggestion(&self) -> String {
        nearest(&self.key, &self.known).map_or(String::new(), |near| format!("; did you mean `{near}`?"))
    }
}

/// What Lua 5.3 and later have on a line that Luau refuses.
pub(crate) fn luau_hint(line: &str) -> Option<&'static str> {
    let code = line.split("--").next().unwrap_or(line);
    let is_label = code.trim_start().starts_with("::") && code.matches("::").count() > 1;
    if is_label || code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "goto") {
        Some("Luau has no `goto`; use `continue` to skip to a loop's next turn")
    } else if code.contains("<const>") || code.contains("<close>") {
        Some("Luau has no `<const>` and no `<close>`")
    } else if code.replace("&&", "").replace("||", "").contains(['&', '|'])
        || code.contains("<<")
        || code.contains(">>")
    {
        Some("Luau has no bit operators; use `bit32`")
    } else {
        None
    }
}
