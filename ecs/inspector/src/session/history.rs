//! Which system wrote what to the selected entity, frame by frame.

use super::timeline::MOST_FRAMES;
use crate::game::clipped;
use crate::views::Answer;
use crate::views::search::contains;
use ecs::inspect::{Step, ValueId, ValueReader, Watcher, Write};
use ecs::{Entity, Registry, World};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

const MOST_WRITES_IN_FRAME: usize = 256;
const MOST_LISTED: usize = 50;

/// The writer of a change that was made on the page.
const INSPECTOR: &str = "(inspector)";

pub struct History {
    pub entity: Entity,
    watcher: Watcher,
    /// By frame.
    frames: BTreeMap<u64, FrameWrites>,
}

#[derive(Default)]
struct FrameWrites {
    /// Shared with the server's threads, which describe them.
    writes: Vec<Arc<Write>>,
    /// False if only changes after its tick are known.
    is_traced: bool,
}

impl History {
    pub fn new(entity: Entity) -> Self {
        Self { entity, watcher: Watcher::new(entity), frames: BTreeMap::new() }
    }

    /// Follows a jump in time, which is no change.
    pub fn forget_values(&mut self) {
        self.watcher = Watcher::new(self.entity);
    }

    pub fn forget_after(&mut self, frame: u64) {
        self.frames.split_off(&frame.saturating_add(1));
    }

    /// Comes before the tick of this number.
    pub fn begin_frame(&mut self, frame: u64) {
        self.frames.insert(frame, FrameWrites { writes: Vec::new(), is_traced: true });
        while self.frames.len() > 2 * MOST_FRAMES {
            self.frames.pop_first();
        }
    }

    pub fn has_traced(&self, frame: u64) -> bool {
        self.frames.get(&frame).is_some_and(|frame| frame.is_traced)
    }

    pub fn look(&mut self, world: &World, registry: &Registry, step: Option<Step<'_>>) {
        self.changes(world, registry, step).into_iter().for_each(|write| self.keep(write));
    }

    pub fn look_after_edit(&mut self, world: &World, registry: &Registry) {
        for mut write in self.changes(world, registry, None) {
            write.system = INSPECTOR.into();
            self.keep(write);
        }
    }

    fn changes(&mut self, world: &World, registry: &Registry, step: Option<Step<'_>>) -> Vec<Write> {
        let (mut reader, mut writes) = (None, Vec::new());
        let mut show = |id| reader.get_or_insert_with(|| registry.reader(world)).text(id);
        self.watcher.look(world, step, &mut show, &mut writes);
        writes
    }

    fn keep(&mut self, mut write: Write) {
        (write.before, write.after) = (write.before.map(clipped), write.after.map(clipped));
        let kept = &mut self.frames.entry(write.frame).or_default().writes;
        if kept.len() < MOST_WRITES_IN_FRAME {
            kept.push(Arc::new(write));
        }
    }

    fn latest_first(&self, frames: RangeInclusive<u64>) -> impl Iterator<Item = &Arc<Write>> {
        let frames = (!frames.is_empty()).then(|| self.frames.range(frames));
        frames.into_iter().flatten().rev().flat_map(|(_, frame)| frame.writes.iter().rev())
    }

    pub fn last_write(&self, id: ValueId, until: u64) -> Option<&Write> {
        self.latest_first(0..=until).find(|write| write.value == id).map(|write| &**write)
    }

    /// The systems that wrote each field in some frames: by the name that a comparison has for the type, and by path.
    pub fn writers(&self, frames: RangeInclusive<u64>, reader: &ValueReader<'_>, untraced: usize) -> Answer {
        let named = |write: &Arc<Write>| (reader.name(write.value).unwrap_or(&write.component).into(), write.clone());
        let writes: Vec<(String, _)> = self.latest_first(frames).map(named).collect();
        Answer::later(move || {
            let mut by_name = BTreeMap::<&str, BTreeMap<String, BTreeSet<&str>>>::new();
            for (name, write) in &writes {
                for field in write.fields() {
                    by_name.entry(name).or_default().entry(field.path).or_default().insert(&write.system);
                }
            }
            json!({ "by_name": by_name, "untraced": untraced })
        })
    }

    /// The latest writes of some frames that contain every word, in their component or their system.
    pub fn describe(&self, frames: RangeInclusive<u64>, search: &str, untraced: usize) -> Answer {
        let search = search.to_lowercase();
        let passes = |write: &&Arc<Write>| {
            search.split_whitespace().all(|word| contains(&write.component, word) || contains(&write.system, word))
        };
        let writes: Vec<_> = self.latest_first(frames).filter(passes).take(MOST_LISTED + 1).cloned().collect();
        Answer::later(move || {
            let rows: Value = writes.iter().take(MOST_LISTED).map(|write| describe(write)).collect();
            json!({ "rows": rows, "is_cut": writes.len() > MOST_LISTED, "untraced": untraced })
        })
    }
}

fn describe(write: &Write) -> Value {
    json!({
        "frame": write.frame,
        "system": write.system,
        "name": write.component,
        "target": write.value.owner().target().map(|target| target.to_string()),
        "is_added": write.before.is_none(),
        "is_removed": write.after.is_none(),
        "fields": write.fields().into_iter().map(|it| json!([it.path, it.before, it.after])).collect::<Value>(),
    })
}
