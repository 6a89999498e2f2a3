//! One file of IR, with an index of its symbols and its metadata.

use super::instruction::names;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

pub struct Module {
    text: String,
    pub triple: String,
    /// The text of each function and constant that it defines.
    definitions: HashMap<String, Range<usize>>,
    /// The text of each metadata node, by number.
    nodes: Vec<Range<usize>>,
    attributes: HashMap<String, Range<usize>>,
    types: HashMap<String, Range<usize>>,
    mentions: RefCell<HashMap<&'static str, bool>>,
}

/// Generic arguments are written one way, whether the path names a value or a type.
pub fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol.trim_matches('"'))).replace("::<", "<")
}

impl Module {
    pub fn parse(text: String) -> Self {
        let (mut definitions, mut nodes, mut attributes) = (HashMap::new(), Vec::new(), HashMap::new());
        let (mut triple, mut types, mut function, mut end) = (String::new(), HashMap::new(), None, 0);
        for line in text.split_inclusive('\n') {
            let start = end;
            end += line.len();
            let symbol = || names(line, b'@').next().map(|(_, name)| name.to_owned());
            let entry = |prefix: &str| line.strip_prefix(prefix)?.split_once(" = ");
            match line.as_bytes()[0] {
                b'd' if line.starts_with("define ") => function = symbol().map(|symbol| (symbol, start)),
                b'}' => definitions.extend(function.take().map(|(symbol, start)| (symbol, start..end))),
                b'@' if !line.contains(" = external ") => definitions.extend(symbol().map(|name| (name, start..end))),
                b'!' => {
                    if let Some((Ok(number), node)) = entry("!").map(|(number, node)| (number.parse::<usize>(), node)) {
                        nodes.resize(nodes.len().max(number + 1), 0..0);
                        nodes[number] = end - node.len()..end;
                    }
                }
                b'%' => {
                    let entry = line[1..].rsplit_once(" = type ");
                    types.extend(entry.map(|(name, fields)| (name.to_owned(), end - fields.len()..end)));
                }
                b'a' => attributes.extend(entry("attributes #").map(|(number, _)| (number.to_owned(), start..end))),
                b't' => triple.extend(line.strip_prefix("target triple = ").and_then(|rest| rest.split('"').nth(1))),
                _ => {}
            }
        }
        Self { text, triple, definitions, nodes, attributes, types, mentions: RefCell::default() }
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    pub fn definition(&self, symbol: &str) -> Option<&str> {
        Some(&self.text[self.definitions.get(symbol)?.clone()])
    }

    pub fn node(&self, number: usize) -> &str {
        self.nodes.get(number).map_or("", |range| self.text[range.clone()].trim_end())
    }

    /// Whether the name of a function in it has this word, also of one that was inlined.
    pub fn mentions(&self, word: &'static str) -> bool {
        *self.mentions.borrow_mut().entry(word).or_insert_with(|| self.text.contains(word))
    }

    pub fn named_type(&self, name: &str) -> Option<&str> {
        Some(&self.text[self.types.get(name)?.clone()])
    }

    /// Those of the function that begins with this line.
    pub fn attributes(&self, header: &str) -> &str {
        let range = names(header, b'#').find_map(|(_, number)| self.attributes.get(number));
        range.map_or("", |range| &self.text[range.clone()])
    }
}
