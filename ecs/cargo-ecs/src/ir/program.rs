//! The modules of several crates, joined by their symbols as a linker would join them.

use super::instruction::names;
use super::module::{Module, demangle};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub module: &'a Module,
    pub symbol: &'a str,
    pub text: &'a str,
}

impl Definition<'_> {
    pub fn name(&self) -> String {
        demangle(self.symbol)
    }

    pub fn is_function(&self) -> bool {
        self.text.starts_with("define ")
    }
}

pub fn definitions(module: &Module) -> impl Iterator<Item = Definition<'_>> {
    module.symbols().filter_map(move |symbol| Some(Definition { module, symbol, text: module.definition(symbol)? }))
}

pub struct Program<'a> {
    symbols: HashMap<&'a str, Definition<'a>>,
    /// The symbol for each demangled name.
    names: OnceCell<HashMap<String, String>>,
}

impl<'a> Program<'a> {
    /// Of two definitions, that in the later module counts.
    pub fn new(modules: impl Iterator<Item = &'a Module>) -> Self {
        let symbols = modules.flat_map(definitions).map(|definition| (definition.symbol, definition)).collect();
        Self { symbols, names: OnceCell::new() }
    }

    /// `None` if it is in a crate whose IR was not written.
    pub fn resolve(&self, module: &'a Module, symbol: &'a str) -> Option<Definition<'a>> {
        let own = module.definition(symbol).map(|text| Definition { module, symbol, text });
        own.or_else(|| self.symbols.get(symbol).copied())
    }

    pub fn named(&self, name: &str) -> Option<Definition<'a>> {
        let names = self.names.get_or_init(|| self.symbols.values().map(|it| (it.name(), it.symbol.into())).collect());
        self.symbols.get(&**names.get(name)?).copied()
    }

    /// The roots, and all that they refer to by way of definitions that are `followed`. The nearest come first.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item = Definition<'a>>,
        followed: impl Fn(&Definition<'a>) -> bool,
    ) -> Vec<Definition<'a>> {
        let mut found: Vec<_> = roots.into_iter().collect();
        let mut seen: HashSet<_> = found.iter().map(|definition| definition.text.as_ptr()).collect();
        let mut next = 0;
        while let Some(&Definition { module, text, .. }) = found.get(next) {
            next += 1;
            let symbols = text.lines().filter(|line| line.contains('@')).flat_map(|line| names(line, b'@'));
            let referred = symbols.filter_map(|(_, symbol)| self.resolve(module, symbol));
            found.extend(referred.filter(|other| seen.insert(other.text.as_ptr()) && followed(other)));
        }
        found
    }
}
