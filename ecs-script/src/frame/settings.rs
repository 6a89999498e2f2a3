//! The limits and the components that the game has set for its scripts, and compiling a script under them.

use super::instance::Instance;
use crate::call::{Loaded, Mode};
use crate::columns::catalog::Catalog;
use crate::error::ErrorDetail;
use crate::host::link::HostLink;
use crate::host::random::script_seed;
use crate::load::header::Header;
use crate::load::program::Program;
use crate::source::Source;
use crate::source::file::SourceFile;
use crate::source::modules::Modules;
use crate::source::pictures::PictureChecks;
use crate::vm::VmFactory;
use crate::world::batch_script::ScriptId;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Settings {
    pub root: PathBuf,
    pub catalog: Arc<Catalog>,
    pub pictures: Arc<PictureChecks>,
    pub vms: VmFactory,
    /// 0 in direct mode.
    pub workers: usize,
    pub hot_reload: bool,
    pub max_timeouts: u32,
    pub max_effects: usize,
    pub max_entities: usize,
    /// All the keys there are, if the game has listed them.
    pub keys: Option<Arc<[String]>>,
    /// From `set_scene_seed`, or else the world's `Seed`.
    pub scene_seed: u64,
}

/// An attempt to load a script.
pub(crate) struct Compiled {
    /// With the instance that holds its first VM.
    pub outcome: Result<(Program, Instance), ErrorDetail>,
    pub printed: Vec<String>,
    /// The module files that it looked for, whether or not they were there.
    pub modules: Vec<SourceFile>,
}

impl Settings {
    /// Compiles a script and runs its top level.
    pub fn compile(&self, (path, lang): &ScriptId, file: &SourceFile) -> Compiled {
        let (link, modules) = (Arc::<HostLink>::default(), Arc::new(Modules::new(&self.root, *lang)));
        let outcome = file.text.clone().and_then(|text| {
            let seed = script_seed(self.scene_seed, path);
            let modules = Arc::clone(&modules);
            let source = Source { path: path.clone(), lang: *lang, text, seed, modules, checks_buffers: false };
            let Loaded { mut vm, header, entry_points, own_seed } = self.vms.load(&source, &link, Mode::Fast)?;
            let program = Header::parse(header, *lang)
                .and_then(|header| Program::new(source, header, entry_points, own_seed, &self.catalog))
                .map_err(ErrorDetail::load)?;
            if program.source.checks_buffers {
                // Only the header has told how the script must be compiled.
                link.take_printed();
                vm = self.vms.load(&program.source, &link, Mode::Fast)?.vm;
            }
            program.hidden_entry_points().for_each(|notice| link.print(&notice));
            Ok((program, Instance::new(vm, Arc::clone(&link))))
        });
        Compiled { outcome, printed: link.take_printed(), modules: modules.watched() }
    }
}
