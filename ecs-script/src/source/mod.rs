//! The text of scripts: reading their files, noticing edits, and finding the modules that they ask for.

pub(crate) mod file;
pub(crate) mod modules;
pub(crate) mod pictures;

use crate::lang::Lang;
use crate::source::modules::Modules;
use std::sync::Arc;

/// A script's text, with all else that makes two VMs of it start alike.
#[derive(Clone)]
pub(crate) struct Source {
    pub path: String,
    pub lang: Lang,
    pub text: String,
    /// Seeds the random numbers of the top level.
    pub seed: u64,
    pub modules: Arc<Modules>,
    /// Whether Lua checks stores of integers into buffers, which costs their fast path.
    pub checks_buffers: bool,
}

impl Source {
    /// The script's path, and those of the modules that it has asked for so far.
    pub fn files(&self) -> Vec<String> {
        [self.path.clone()].into_iter().chain(self.modules.paths()).collect()
    }

    pub fn text_of(&self, file: &str) -> String {
        if file == self.path { self.text.clone() } else { self.modules.text(file).unwrap_or_default() }
    }
}
