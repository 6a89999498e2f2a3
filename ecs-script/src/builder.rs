//! Setting scripts up.

use crate::builtin::built_in_components;
use crate::call::budget::Budget;
use crate::columns::Columns;
use crate::columns::catalog::Catalog;
use crate::columns::exposed::Exposed;
use crate::error::SetupError;
use crate::frame::pool::Pool;
use crate::frame::settings::Settings;
use crate::scripts::Scripts;
use crate::source::pictures::PictureChecks;
use crate::vm::VmFactory;
use ecs::Component;
use rayon::ThreadPoolBuilder;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

const MAX_WORKERS: usize = 256;

/// Configures [`Scripts`]. Made by [`Scripts::builder`].
#[must_use]
pub struct ScriptsBuilder {
    root: PathBuf,
    exposed: Vec<Exposed>,
    workers: usize,
    time_budget: Duration,
    memory_budget: usize,
    max_timeouts: u32,
    max_effects: usize,
    max_entities: usize,
    hot_reload: bool,
    keys: Option<Arc<[String]>>,
}

impl fmt::Debug for ScriptsBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScriptsBuilder")
            .field("root", &self.root)
            .field("workers", &self.workers)
            .finish_non_exhaustive()
    }
}

impl Scripts {
    /// Starts to configure scripts whose paths are relative to the folder `root`, and cannot leave it.
    pub fn builder(root: impl Into<PathBuf>) -> ScriptsBuilder {
        ScriptsBuilder {
            root: root.into(),
            exposed: Vec::new(),
            workers: 0,
            time_budget: Duration::from_secs(1),
            memory_budget: 64 << 20,
            max_timeouts: 5,
            max_effects: 100_000,
            max_entities: 1_000_000,
            hot_reload: true,
            keys: None,
        }
    }
}

impl ScriptsBuilder {
    /// Lets scripts name the component `T` in their queries. Giving it the name of a built-in
    /// component, such as `"Position2D"`, replaces that entry.
    pub fn expose<T: Component + Columns>(mut self, name: &str) -> Self {
        self.exposed.push(Exposed::of::<T>(name));
        self
    }

    /// Like [`expose`](Self::expose), and lets scripts give `T` to an entity that lacks it.
    pub fn expose_default<T: Component + Columns + Default>(mut self, name: &str) -> Self {
        self.exposed.push(Exposed::with_default::<T>(name));
        self
    }

    /// Turns the worker pool on, which cuts each script's entities into calls of
    /// [`POOL_CHUNK_SIZE`](crate::POOL_CHUNK_SIZE). The default, 0, is direct mode: the calling
    /// thread makes one call for all of them.
    pub fn workers(mut self, workers: usize) -> Self {
        self.workers = workers;
        self
    }

    /// How long one call of `update`, or a script's top level, may run. The default is 1 s.
    pub fn time_budget(mut self, time: Duration) -> Self {
        self.time_budget = time;
        self
    }

    /// How many bytes a script may allocate on each worker, beside its columns. The default is 64 MiB.
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.memory_budget = bytes;
        self
    }

    /// Suspends a script, until it is reloaded, once it has run out of time this many times in a
    /// row. Otherwise an endless loop would cost the time budget every frame. The default is 5.
    pub fn max_timeouts(mut self, in_a_row: u32) -> Self {
        self.max_timeouts = in_a_row.max(1);
        self
    }

    /// How many spawns, events and other effects one script may ask for in one frame. The default is 100,000.
    pub fn max_effects(mut self, per_frame: usize) -> Self {
        self.max_effects = per_frame;
        self
    }

    /// Makes a script fail if its spawns would take the world past this many entities. The default is 1,000,000.
    pub fn max_entities(mut self, in_world: usize) -> Self {
        self.max_entities = in_world;
        self
    }

    /// Whether each frame checks the scripts' files for edits. On by default.
    pub fn hot_reload(mut self, enabled: bool) -> Self {
        self.hot_reload = enabled;
        self
    }

    /// Lists all the names that the game gives to [`ScriptInput`](crate::ScriptInput), which makes it an error for a
    /// script to ask for another. Without a list, a name that is not in
    /// [`ScriptInput::KEYS`](crate::ScriptInput::KEYS) draws a notice.
    pub fn keys(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.keys = Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect());
        self
    }

    /// Makes the resource. Scripts load later, when an entity first names them.
    ///
    /// # Errors
    /// If the root is not a folder, a name is exposed twice, or the workers cannot start.
    pub fn build(self) -> Result<Scripts, SetupError> {
        let root = self.root.canonicalize().ok().filter(|root| root.is_dir());
        let root =
            root.ok_or_else(|| SetupError(format!("the script root {} is not a folder", self.root.display())))?;
        if self.workers > MAX_WORKERS {
            return Err(SetupError(format!("{} workers are more than the limit of {MAX_WORKERS}", self.workers)));
        }
        // The calling thread is a worker too.
        let threads = ThreadPoolBuilder::new().thread_name(|index| format!("ecs-script worker {}", index + 1));
        let pool = (self.workers > 1).then(|| threads.num_threads(self.workers - 1).build()).transpose();
        let pool = pool.map_err(|error| SetupError(format!("cannot start the script workers: {error}")))?;
        let settings = Settings {
            pictures: Arc::new(PictureChecks::new(&root)),
            root,
            catalog: Arc::new(Catalog::new(with_built_in(self.exposed)?)),
            vms: VmFactory::new(Budget::new(self.time_budget, self.memory_budget)),
            workers: self.workers,
            hot_reload: self.hot_reload,
            max_timeouts: self.max_timeouts,
            max_effects: self.max_effects,
            max_entities: self.max_entities,
            keys: self.keys,
            scene_seed: 0,
        };
        Ok(Scripts::new(settings, Pool(pool.map(Arc::new))))
    }
}

/// The user's components, and the built-in ones whose names they leave free.
fn with_built_in(exposed: Vec<Exposed>) -> Result<Vec<Exposed>, SetupError> {
    let mut catalog = built_in_components();
    catalog.retain(|built_in| exposed.iter().all(|own| own.name != built_in.name));
    for own in exposed {
        if catalog.iter().any(|other| other.name == own.name) {
            return Err(SetupError(format!("the name `{}` is exposed twice", own.name)));
        }
        catalog.push(own);
    }
    Ok(catalog)
}
