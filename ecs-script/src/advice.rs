//! Words a script's mistakes in the terms of its own text.

use crate::Lang;
use crate::error::{ErrorKind, Fault, nearest, unknown};
use crate::literal::Literal;
use crate::program::Program;
use crate::vm::{Cell, Misfit, Miss, Slip, WATCHED_ROWS};

pub(crate) const ID_ADVICE: &str = "keep it in a field that is declared as \"entity\"";

impl Misfit {
    /// Words the value, and what may follow the message about it.
    pub fn describe(self) -> (String, String) {
        match self {
            Self::Number(number) if number.is_finite() && number.fract() != 0.0 => (
                Literal::Number(number).to_string(),
                "; it holds only whole numbers, so round with `floor`, or make the field a float".to_owned(),
            ),
            Self::Number(number) => (Literal::Number(number).to_string(), String::new()),
            Self::Id => ("an entity's id".to_owned(), format!(", which would round it; {ID_ADVICE}")),
            Self::Type(value) | Self::Other(value) => (value, String::new()),
        }
    }
}

impl Slip {
    /// A version of a script gets one notice on each subject.
    pub fn subject(&self) -> &str {
        match self {
            Self::Outside { .. } => "outside",
            Self::ReadOnly(_) => "read",
            Self::Others(_) => "others",
            Self::Converted(..) => "converted",
            Self::Context(_) => "context",
            Self::Key(complaint) => complaint,
        }
    }
}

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
            Slip::ReadOnly(column) => format!(
                "stores into q{}, to no effect: only the columns of `write` and `state` are copied back",
                self.signature.shape.path_to(*column, first_index).unwrap_or_default()
            ),
            Slip::Others(column) => {
                format!("stores into {column}, to no effect: to change another entity, use `ctx.insert` or an event")
            }
            Slip::Converted(cell, value) => format!(
                "stores {value} in {}, and the typed array makes a number of it; with up to {WATCHED_ROWS} entities \
                 that is an error",
                self.spell(*cell)
            ),
            Slip::Key(complaint) => {
                format!("{complaint} (if the game has keys of its own, list them with `ScriptsBuilder::keys`)")
            }
            Slip::Context(key) => format!(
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
