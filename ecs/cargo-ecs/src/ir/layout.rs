//! The sizes of types.

use super::instruction::names;
use super::module::Module;

/// The size of the type that the text begins with, and the text after it. Rustc spells out all padding, so a struct is
/// as large as its fields.
pub fn size<'a>(module: &Module, text: &'a str) -> Option<(u64, &'a str)> {
    let text = text.trim_start_matches([' ', ',']);
    if let Some(mut rest) = text.strip_prefix('{').or(text.strip_prefix("<{")) {
        let mut total = 0;
        while let Some((field, after)) = size(module, rest) {
            (total, rest) = (total + field, after);
        }
        let rest = rest.trim_start().strip_prefix('}')?;
        return Some((total, if text.starts_with('<') { rest.get(1..)? } else { rest }));
    }
    if let Some(rest) = text.strip_prefix(['[', '<']) {
        let (count, rest) = rest.split_once(" x ")?;
        let (element, rest) = size(module, rest)?;
        return Some((count.parse::<u64>().ok()?.checked_mul(element)?, rest.get(1..)?));
    }
    if text.starts_with('%') {
        let (_, name) = names(text, b'%').next()?;
        return Some((size(module, module.named_type(name)?)?.0, &text[1 + name.len()..]));
    }
    let (word, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(text.len()));
    let bytes = match word {
        "half" => 2,
        "float" => 4,
        "ptr" if module.triple.starts_with("wasm32") || module.triple.starts_with("i686") => 4,
        "double" | "ptr" => 8,
        _ => word.strip_prefix('i')?.parse::<u64>().ok()?.div_ceil(8),
    };
    Some((bytes, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_types_add_up() {
        let module =
            Module::parse("%\"a::B<{}>\" = type { %C, [9 x float], {} }\n%C = type <{ i8, <2 x i64> }>\n".into());
        assert_eq!(size(&module, "%\"a::B<{}>\", ptr %x"), Some((53, ", ptr %x")));
        assert_eq!(size(&module, "inbounds i8"), None);
    }
}
