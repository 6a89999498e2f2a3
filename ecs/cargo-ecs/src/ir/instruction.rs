//! One instruction, parsed only as far as the questions about it need.

/// Names are kept as they are written, without their `%` or `@`.
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// All after the opcode, up to the metadata.
    pub arguments: &'a str,
    metadata: &'a str,
}

/// The names that follow a sigil, each with the text before it.
pub fn names(text: &str, sigil: u8) -> impl Iterator<Item = (&str, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let after_quote = move |open: usize| text[open + 1..].find('"').map_or(text.len(), |close| open + close + 2);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            at = if bytes[at] == b'"' { after_quote(at) } else { at + 1 };
            if bytes[start] == sigil {
                let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
                at = match bytes.get(at) {
                    Some(b'"') => after_quote(at),
                    _ => at + bytes[at..].iter().take_while(is_in_name).count(),
                };
                return Some((&text[..start], &text[start + 1..at]));
            }
        }
        None
    })
}

impl<'a> Instruction<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let result = names(text, b'%').next().filter(|(before, _)| before.is_empty()).map(|(_, name)| name);
        let text = result.and_then(|name| text.get("% = ".len() + name.len()..)).unwrap_or(text);
        let text = ["tail ", "musttail ", "notail "].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text);
        let metadata_start = names(text, b'!').find(|(before, _)| before.ends_with(", "));
        let (text, metadata) = text.split_at(metadata_start.map_or(text.len(), |(before, _)| before.len() - 2));
        let (opcode, arguments) = text.split_once(' ').unwrap_or((text, ""));
        Self { result, opcode, arguments, metadata }
    }

    /// The number of an attached node, such as `dbg`.
    pub fn metadata(&self, kind: &str) -> Option<usize> {
        self.metadata.split(", !").find_map(|entry| entry.strip_prefix(kind)?.strip_prefix(" !")?.parse().ok())
    }

    /// The local values that it reads. Named types, and the blocks of a `phi`, are among them.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        names(self.arguments, b'%').filter(|(before, _)| !before.ends_with("label ")).map(|(_, name)| name)
    }

    /// The blocks that may follow, if nothing unwinds.
    pub fn targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_target = |(before, _): &(&str, &str)| before.ends_with("label ") && !before.ends_with("unwind label ");
        names(self.arguments, b'%').filter(is_target).map(|(_, name)| name)
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, "call" | "invoke")
    }

    /// The symbol that it calls, or `None` for a pointer or assembly.
    pub fn callee(&self) -> Option<&'a str> {
        let (before, name) = names(self.arguments, b'@').next().filter(|_| self.is_call())?;
        self.arguments[before.len() + 1 + name.len()..].starts_with('(').then_some(name)
    }

    /// Such as `sin`, for `llvm.sin.v8f32`.
    pub fn intrinsic(&self) -> Option<&'a str> {
        self.callee()?.strip_prefix("llvm.")?.split('.').next()
    }

    pub fn is_assembly(&self) -> bool {
        self.is_call() && self.arguments.split('"').next().is_some_and(|start| start.contains(" asm "))
    }

    /// The lanes of the first vector type in it, or 1.
    pub fn lanes(&self) -> u64 {
        let mut types = names(self.arguments, b'<').map(|(_, count)| count);
        types.find_map(|count| count.parse().ok()).unwrap_or(1)
    }

    /// The address of a `load` or a `store`, if it is a local value.
    pub fn address(&self) -> Option<&'a str> {
        let is_access = matches!(self.opcode, "load" | "store");
        let (before, name) = names(self.arguments, b'%').last().filter(|_| is_access)?;
        before.ends_with(", ptr ").then_some(name)
    }

    /// The second operand of arithmetic, if it is a number.
    pub fn constant(&self) -> Option<i64> {
        self.arguments.rsplit(' ').next()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_names_may_hold_any_sign() {
        let load = Instruction::parse(r#"  %"a, !b<4" = load <8 x float>, ptr %"c %d", align 4, !dbg !7, !noalias !9"#);
        assert_eq!((load.result, load.opcode, load.address()), (Some(r#""a, !b<4""#), "load", Some(r#""c %d""#)));
        assert_eq!((load.lanes(), load.metadata("dbg"), load.metadata("noalias")), (8, Some(7), Some(9)));
    }

    #[test]
    fn calls_are_told_apart() {
        let invoke = Instruction::parse("invoke void @f(ptr @g, i32 %x)\n to label %next unwind label %pad, !dbg !3");
        assert_eq!((invoke.callee(), invoke.metadata("dbg")), (Some("f"), Some(3)));
        assert_eq!((invoke.targets().collect(), invoke.operands().collect()), (vec!["next"], vec!["x"]));
        assert_eq!(Instruction::parse("%y = tail call float %pointer(ptr @g)").callee(), None);
        assert_eq!(Instruction::parse("%y = call float @llvm.sin.f32(float %x)").intrinsic(), Some("sin"));
        assert!(Instruction::parse(r#"call void asm sideeffect "", "r,~{memory}"(ptr %x)"#).is_assembly());
    }
}
