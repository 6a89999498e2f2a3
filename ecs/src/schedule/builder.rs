//! Records systems, settings and plugins. Plugins are expanded only by `build`, when it is known which the user adds.

use super::draft::Draft;
use super::error::BuildError;
use super::preparations::Preparation;
use super::systems::{IntoSystems, Systems};
use super::{Schedule, Stage};
use crate::cold_drop::ColdDrop;
use crate::simd::Simd;
use crate::type_info::TypeInfo;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

/// Collects the systems and settings of a [`Schedule`].
#[must_use = "a builder does nothing until `build` is called"]
pub struct ScheduleBuilder {
    calls: ColdDrop<Vec<Call>>,
}

// Its closures and plugins are only called by `build`, which consumes it.
impl UnwindSafe for ScheduleBuilder {}
impl RefUnwindSafe for ScheduleBuilder {}

// The derives would be inlined, and a `ColdDrop` must be made in this crate.
impl Default for ScheduleBuilder {
    #[inline(never)]
    fn default() -> Self {
        Self { calls: ColdDrop::default() }
    }
}

impl Clone for ScheduleBuilder {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self { calls: ColdDrop::new(self.calls.clone()) }
    }
}

#[derive(Clone)]
enum Call {
    Add(Stage, Systems),
    Edit(Arc<dyn Fn(&mut Draft) + Send + Sync>),
    Plugin(TypeInfo, Arc<dyn Preparation>),
}

impl fmt::Debug for ScheduleBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ScheduleBuilder");
        for call in &*self.calls {
            match call {
                Call::Add(stage, systems) => _ = fields.field(&format!("{stage:?}"), systems),
                Call::Plugin(plugin, _) => _ = fields.field("plugin", &format_args!("{}", plugin.short_name())),
                Call::Edit(_) => {}
            }
        }
        fields.finish_non_exhaustive()
    }
}

impl ScheduleBuilder {
    /// Adds systems to [`Stage::Update`].
    #[allow(clippy::should_implement_trait)]
    pub fn add<M>(self, systems: impl IntoSystems<M>) -> Self {
        self.add_to(Stage::Update, systems)
    }

    /// Adds systems to a stage. They run in the order of adding, unless `after` or `before` says otherwise.
    #[doc(alias = "add_systems")]
    pub fn add_to<M>(self, stage: Stage, systems: impl IntoSystems<M>) -> Self {
        self.push(stage, systems.into_systems())
    }

    fn push(mut self, stage: Stage, systems: Systems) -> Self {
        self.calls.push(Call::Add(stage, systems));
        self
    }

    pub(super) fn edit(mut self, edit: impl Fn(&mut Draft) + Send + Sync + 'static) -> Self {
        self.calls.push(Call::Edit(Arc::new(edit)));
        self
    }

    pub(crate) fn add_plugin(mut self, kind: TypeInfo, plugin: Arc<dyn Preparation>) -> Self {
        self.calls.push(Call::Plugin(kind, plugin));
        self
    }

    /// Gives the schedule a pool of its own, of 1 to 1,024 threads. By default it uses rayon's global
    /// pool. Without the `threads` feature there is always one thread.
    pub fn threads(self, threads: usize) -> Self {
        self.edit(move |draft| draft.threads = Some(threads))
    }

    /// Whether neighbouring systems may take turns on each chunk while it is in cache. On by default.
    pub fn fusion(self, fusion: bool) -> Self {
        self.edit(move |draft| draft.fusion = fusion)
    }

    /// Caps the vector level of the loops that a system chooses among. By default it is the highest that the CPU has.
    pub fn max_simd(self, level: Simd) -> Self {
        self.edit(move |draft| draft.max_simd = Some(level))
    }

    /// The length of one step of [`Stage::FixedUpdate`]: 1/60 s by default.
    pub fn fixed_step(self, step: Duration) -> Self {
        self.edit(move |draft| draft.fixed_step = Some(step))
    }

    /// The most fixed steps in one tick: 8 by default. Whole steps beyond that are dropped.
    pub fn max_fixed_steps(self, steps: u32) -> Self {
        self.edit(move |draft| draft.max_fixed_steps = steps)
    }

    /// The most events or removals of one type, from earlier ticks, that a system may leave unread
    /// before `tick` fails: 10 million by default.
    pub fn max_backlog(self, items: usize) -> Self {
        self.edit(move |draft| draft.max_backlog = items)
    }

    /// The least measured work that is worth handing to other threads: 25 µs by default. With zero,
    /// every loop that may use threads does, once it has two chunks, which is useful in tests.
    pub fn fork_threshold(self, work: Duration) -> Self {
        self.edit(move |draft| draft.fork_threshold = work)
    }

    /// Checks the systems and puts them in order.
    ///
    /// # Errors
    /// If the order has a cycle, names a system that was never added or contradicts the stages; if a
    /// system's parameters conflict; if a state was never added, has two first modes or lacks its parent; if a plugin is added
    /// twice; or if a setting is out of range.
    pub fn build(self) -> Result<Schedule, BuildError> {
        let mut direct: Vec<(TypeInfo, Arc<dyn Preparation>)> = Vec::new();
        for call in &*self.calls {
            if let Call::Plugin(kind, plugin) = call {
                if direct.iter().any(|(known, _)| known.id == kind.id) {
                    return Err(BuildError::PluginTwice { plugin: kind.short_name().to_string() });
                }
                direct.push((*kind, Arc::clone(plugin)));
            }
        }
        let mut draft = Draft::default();
        self.apply(&mut draft, &direct);
        draft.build()
    }

    /// A plugin takes effect where its type is first added, with the user's own value if there is one.
    fn apply(mut self, draft: &mut Draft, direct: &[(TypeInfo, Arc<dyn Preparation>)]) {
        for call in std::mem::take(&mut *self.calls) {
            match call {
                Call::Add(stage, systems) => draft.add(stage, systems),
                Call::Edit(edit) => edit(draft),
                Call::Plugin(kind, plugin) => {
                    let plugin = direct.iter().find(|(known, _)| known.id == kind.id).map_or(&plugin, |(_, own)| own);
                    if draft.preparations.add(kind.id, Arc::clone(plugin)) {
                        plugin.schedule(Self::default()).apply(draft, direct);
                    }
                }
            }
        }
    }
}
