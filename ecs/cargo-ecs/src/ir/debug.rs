//! Where in the source an instruction came from.

use super::module::{Module, demangle};
use super::program::Definition;
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: PathBuf,
    /// From 1, or 0 if the instruction was made from several lines.
    pub line: u32,
    /// From 1, or 0 if it is unknown, as it always is for MSVC.
    pub column: u32,
}

/// One of the functions that were inlined to make an instruction.
pub struct Frame {
    pub function: String,
    pub place: Option<Place>,
}

/// Whether one of the functions is in this module, or is a method of a type there.
pub fn is_within(frames: &[Frame], path: &str) -> bool {
    frames.iter().any(|frame| is_in(&frame.function, path))
}

pub fn is_in(function: &str, path: &str) -> bool {
    function.trim_start_matches('<').starts_with(path)
}

/// The text from a field's value on. A quote within a string is escaped, so the fields before it can be skipped.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let is_field = |&(at, _): &(usize, &str)| {
        node[..at].ends_with(['(', ' '])
            && node[at + name.len()..].starts_with(": ")
            && node[..at].matches('"').count().is_multiple_of(2)
    };
    node.match_indices(name).find(is_field).map(|(at, _)| &node[at + name.len() + 2..])
}

fn number(node: &str, name: &str) -> Option<usize> {
    field(node, name)?.trim_start_matches('!').split([',', ')']).next()?.parse().ok()
}

fn string(node: &str, name: &str) -> Option<String> {
    let (mut rest, mut bytes) = (field(node, name)?.split('"').nth(1)?, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (byte, length) = match escape.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(escape.get(..2)?, 16).ok()?, 2),
        };
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(String::from_utf8_lossy(&bytes).into())
}

/// The place of a location or a function, within a scope.
fn place(module: &Module, node: &str, scope: &str) -> Option<Place> {
    let file = module.node(number(scope, "file")?);
    Some(Place {
        file: Path::new(&string(file, "directory")?).join(string(file, "filename")?),
        line: number(node, "line").unwrap_or(0) as u32,
        column: number(node, "column").unwrap_or(0) as u32,
    })
}

fn function_name(subprogram: &str) -> String {
    string(subprogram, "linkageName")
        .map(|name| demangle(&name))
        .or_else(|| string(subprogram, "name"))
        .unwrap_or_default()
}

/// Where a function is written.
pub fn place_of_function(function: Definition<'_>) -> Option<Place> {
    let (_, number) = function.text.lines().next()?.rsplit_once(" !dbg !")?;
    let node = function.module.node(number.split(' ').next()?.parse().ok()?);
    place(function.module, node, node)
}

/// The innermost comes first.
pub fn frames(module: &Module, location: Option<usize>) -> Vec<Frame> {
    let locations = std::iter::successors(location, |&location| number(module.node(location), "inlinedAt"));
    let outer = |node: &&str| Some(module.node(number(node, "scope")?));
    let frames = locations.map(|location| module.node(location)).filter_map(|location| {
        let scope = outer(&location)?;
        let function = std::iter::successors(Some(scope), outer).find(|node| node.contains("!DISubprogram("))?;
        Some(Frame { function: function_name(function), place: place(module, location, scope) })
    });
    frames.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_unescaped_and_strings_hide_no_field() {
        let node = r#"!DIFile(filename: "src\\caf\C3\A9, line: 1.rs", line: 7)"#;
        assert_eq!(string(node, "filename").unwrap(), r"src\café, line: 1.rs");
        assert_eq!((number(node, "line"), field(node, "name")), (Some(7), None));
    }
}
