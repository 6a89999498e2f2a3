//! What the host has set, and what waits for it to take.

use crate::catalog::Catalog;
use crate::component::ScriptId;
use crate::error::{Fault, ScriptError};
use crate::header::Header;
use crate::lane::Lane;
use crate::metrics::Totals;
use crate::modules::Modules;
use crate::port::Port;
use crate::program::Program;
use crate::random::script_seed;
use crate::source::SourceFile;
use crate::vm::{self, Budget, Loaded, Mode, Source};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) struct Settings {
    pub root: PathBuf,
    pub catalog: Arc<Catalog>,
    pub budget: Arc<Budget>,
    /// 0 in direct mode.
    pub workers: usize,
    pub hot_reload: bool,
    pub max_timeouts: u32,
    pub max_effects: usize,
    pub max_entities: usize,
    /// All the keys there are, if the game has listed them.
    pub keys: Option<Arc<[String]>>,
    /// The one in use.
    pub scene_seed: u64,
}

/// An attempt to load a script.
pub(crate) struct Compiled {
    /// With the lane that holds its first VM.
    pub outcome: Result<(Program, Lane), Fault>,
    pub printed: Vec<String>,
    /// Those that it looked for.
    pub modules: Vec<SourceFile>,
}

impl Settings {
    /// Compiles a script and runs its top level.
    pub fn compile(&self, (path, lang): &ScriptId, file: &SourceFile) -> Compiled {
        let (port, modules) = (Arc::<Port>::default(), Arc::new(Modules::new(&self.root, *lang)));
        let outcome = file.text.clone().and_then(|text| {
            let seed = script_seed(self.scene_seed, path);
            let modules = Arc::clone(&modules);
            let source = Source { path: path.clone(), lang: *lang, text, seed, modules, checks_buffers: false };
            let Loaded { mut vm, header, entry_points, own_seed } = vm::load(&source, &self.budget, &port, Mode::Fast)?;
            let program = Header::parse(header, *lang)
                .and_then(|header| Program::new(source, header, entry_points, own_seed, &self.catalog))
                .map_err(Fault::load)?;
            if program.source.checks_buffers {
                // Only the header has told how the script must be compiled.
                port.take_printed();
                vm = vm::load(&program.source, &self.budget, &port, Mode::Fast)?.vm;
            }
            program.hidden_entry_points().for_each(|notice| port.print(&notice));
            Ok((program, Lane::new(vm, Arc::clone(&port))))
        });
        Compiled { outcome, printed: port.take_printed(), modules: modules.watched() }
    }
}

/// It is bounded, in case the host never takes from it.
#[derive(Default)]
pub(crate) struct Outbox {
    pub errors: Vec<ScriptError>,
    pub notices: Vec<String>,
    pub totals: Totals,
}

impl Outbox {
    const CAPACITY: usize = 4096;

    pub fn error(&mut self, path: &str, fault: Fault) {
        if self.errors.len() < Self::CAPACITY {
            self.errors.push(fault.in_script(path));
        }
    }

    pub fn notice(&mut self, path: &str, text: &str) {
        if self.notices.len() < Self::CAPACITY {
            self.notices.push(format!("{path}: {text}"));
        }
    }

    pub fn relay(&mut self, path: &str, printed: Vec<String>) {
        printed.iter().for_each(|line| self.notice(path, line));
    }
}
