//! What a save holds of systems, as plain data, and the ways there and back. docs/formats.md specifies it.

use super::World;
use super::absent::{AbsentSchedule, AbsentSystem};
use super::gate::Gate;
use super::loaded::History;
use super::readers::Reader;
use super::roster::{Member, Turn};
use super::ticks::PaceImage;
use crate::storage::cursor::Progress;
use crate::storage::dirty::Watch;
use crate::storage::ids::{ComponentId, LogId};
use crate::storage::log::{Encoded, Log, LogSeat, Topic};
use crate::storage::resources::{News, ResourceId};
use crate::storage::tracker::Marks;
use crate::type_info::ShortName;
use crate::types::codec::Codec;
use crate::types::descriptor::Descriptor;
use serde::{Deserialize, Serialize};
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, Weak};

/// What a registry knows of types.
pub(crate) trait TypeNames {
    fn component_name(&self, ty: &Descriptor) -> Option<&str>;
    fn resource_name(&self, id: TypeId) -> Option<&str>;
    fn relation_name(&self, id: TypeId) -> Option<&str>;
    fn is_transient(&self, id: TypeId) -> bool;
    fn codec(&self, id: TypeId) -> Option<Codec>;
    /// These three make the type of a name known to a world.
    fn component_id(&self, name: &str, world: &mut World) -> Option<ComponentId>;
    fn resource_id(&self, name: &str, world: &mut World) -> Option<ResourceId>;
    fn relation_removals(&self, name: &str, world: &mut World) -> Option<LogId>;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSystems {
    pub(crate) history: History,
    logs: Vec<SavedLog>,
    schedules: Vec<SavedSchedule>,
    past_runs: Vec<(u64, u64)>,
}

impl SavedSystems {
    /// Lets `convert` rewrite the encoded removals of each registered relation, whose name it gets. Bytes that it
    /// empties are no items.
    pub(crate) fn convert_removed_pairs(&mut self, convert: &dyn Fn(&str, &mut Vec<u8>)) {
        let logs = self.logs.iter_mut().filter(|log| log.topic == Topic::RemovedRelations && log.is_registered);
        logs.for_each(|log| convert(&log.name, &mut log.items.0));
    }
}

#[derive(Serialize, Deserialize)]
struct SavedLog {
    topic: Topic,
    /// The registered name of the type that it is about, or else the path of that type.
    name: String,
    is_registered: bool,
    /// So many of the items, from the last, count. The first of those has position 0.
    count: u32,
    items: Blob,
}

#[derive(Serialize, Deserialize)]
struct SavedSchedule {
    pace: PaceImage,
    systems: BTreeMap<String, SavedSystem>,
}

#[derive(Serialize, Deserialize, Default)]
struct SavedSystem {
    is_built_in: bool,
    had_turn: bool,
    runs: u64,
    locals: Vec<(String, Blob)>,
    /// By component: the slots that it has yet to see.
    added: BTreeMap<String, Vec<u32>>,
    changed: BTreeMap<String, Vec<u32>>,
    resources: BTreeMap<String, News>,
    /// By the position of the log.
    logs: Vec<(usize, Progress)>,
    gate: Option<Gate>,
}

/// A value that is read only once the program names its type.
#[derive(Serialize, Deserialize)]
struct Blob(#[serde(with = "serde_bytes")] Vec<u8>);

/// What became of one log: its position among the saved ones, or why it cannot be written.
type LogOutcome = Result<Option<usize>, String>;

struct Writer<'a> {
    world: &'a World,
    names: &'a dyn TypeNames,
    /// By id.
    logs: Vec<LogOutcome>,
}

impl World {
    /// The error says what would be lost.
    pub(crate) fn save_systems(&self, names: &dyn TypeNames) -> Result<SavedSystems, String> {
        if self.has_waiting_commands() {
            return Err(
                "commands are waiting to be applied, and the save would lose them; save from a system that takes \
                        `&World`, and not from a command or a condition"
                    .into(),
            );
        }
        let (mut writer, mut logs) = (Writer { world: self, names, logs: Vec::new() }, Vec::new());
        // Not in the order of their ids, which differs after a load.
        let mut written: Vec<_> = self.logs.all().iter().map(|log| writer.log(log)).zip(0..).collect();
        written
            .sort_by_cached_key(|(log, _)| log.as_ref().ok()?.as_ref().map(|log| (log.topic as u8, log.name.clone())));
        writer.logs.resize(written.len(), Ok(None));
        for (log, id) in written {
            writer.logs[id] = log.map(|log| log.map(|log| (logs.len(), logs.push(log)).0));
        }
        if self.history() == History::New
            && let Some(reason) = writer.logs.iter().find_map(|outcome| outcome.as_ref().err())
        {
            return Err(format!("the first tick has yet to read {reason}"));
        }

        let mut schedules = Vec::new();
        for roster in self.rosters.iter().filter_map(Weak::upgrade) {
            let systems = roster.members.iter().map(|member| Ok((member.key.clone(), writer.member(member)?)));
            let systems = systems.collect::<Result<_, String>>()?;
            schedules.push(SavedSchedule { pace: self.present_pace(&roster.pace), systems });
        }
        for AbsentSchedule { pace, systems } in self.absent.iter() {
            let systems = systems.iter().map(|system| (system.key.clone(), writer.absent(system))).collect();
            schedules.push(SavedSchedule { pace: *pace, systems });
        }
        Ok(SavedSystems { history: self.history(), logs, schedules, past_runs: self.all_past_runs() })
    }

    /// The world has just been given the rest of the save. Whatever does not fit it is dropped.
    pub(crate) fn load_systems(&mut self, saved: SavedSystems, names: &dyn TypeNames) {
        let mut logs = Vec::new();
        for SavedLog { topic, name, is_registered, count, items: Blob(bytes) } in saved.logs {
            let id = match topic {
                _ if !is_registered => Some(self.logs.add_untyped(topic, name)),
                Topic::Events => None,
                Topic::RemovedComponents => names.component_id(&name, self).map(|id| self.component_removals(id)),
                Topic::RemovedRelations => names.relation_removals(&name, self),
            };
            if let Some(id) = id.filter(|_| count > 0) {
                self.logs.load(id, Encoded { bytes: bytes.into(), count: count as usize });
            }
            logs.push(id);
        }
        for SavedSchedule { pace, systems } in saved.schedules {
            let systems =
                systems.into_iter().map(|(key, system)| self.load_system(key, system, &logs, names)).collect();
            self.absent.push(AbsentSchedule { pace, systems });
        }
        self.past_runs = saved.past_runs.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect();
    }

    fn load_system(
        &mut self,
        key: String,
        saved: SavedSystem,
        logs: &[Option<LogId>],
        names: &dyn TypeNames,
    ) -> AbsentSystem {
        let mut reader = self.new_reader(None);
        reader.set_runs(saved.runs);
        for (watch, unseen) in [(Watch::Added, saved.added), (Watch::Changed, saved.changed)] {
            for (name, slots) in unseen {
                let Some(component) = names.component_id(&name, self) else { continue };
                self.watch(&mut reader, component, watch);
                self.set_unseen(*reader.watches().last().expect("it was just added"), &slots);
            }
        }
        for (name, news) in saved.resources {
            let Some(id) = names.resource_id(&name, self) else { continue };
            let (seat, seen) =
                (self.follow_resource(&mut reader, id), self.resources.cell_mut(id).version_before(news));
            self.resources.set_seen(seat, seen);
        }
        for (log, progress) in saved.logs.iter().filter(|(_, progress)| progress.is_ordered()) {
            let Some(&Some(id)) = logs.get(*log) else { continue };
            let seat = self.subscribe(&mut reader, id);
            self.logs.set_progress(seat, progress);
        }
        self.add_gate(&mut reader, saved.gate.unwrap_or_default());
        let locals = saved.locals.into_iter().map(|(name, Blob(bytes))| (name, bytes.into())).collect();
        AbsentSystem { key, is_built_in: saved.is_built_in, had_turn: saved.had_turn, reader: Arc::new(reader), locals }
    }
}

impl Writer<'_> {
    fn is_left_out(&self, id: TypeId, codec: Option<Codec>) -> bool {
        self.names.is_transient(id) || (codec.is_none() && self.world.consents.saved_if_possible.contains(&id))
    }

    fn log(&self, log: &Log) -> Result<Option<SavedLog>, String> {
        let (topic, ty, consents) = (log.kind.topic, log.kind.ty, &self.world.consents);
        let codec = log.kind.codec.or_else(|| self.names.codec(log.erased_items().type_id()));
        let registered = match topic {
            Topic::Events => None,
            Topic::RemovedComponents => self.names.component_name(ty),
            Topic::RemovedRelations => self.names.relation_name(ty.id()),
        };
        let is_transient = registered.is_none() && (log.is_left_out(consents) || self.is_left_out(ty.id(), codec));
        let is_needless = (log.span().is_empty() || topic != Topic::Events) && log.reader_counts() == (0, 0);
        if is_transient || is_needless {
            return Ok(None);
        }
        let items = match &log.encoded {
            encoded if log.has_no_decoded_items() => {
                Ok(encoded.as_ref().map_or(Vec::new(), |encoded| encoded.bytes.to_vec()))
            }
            // A log decodes its items as soon as it has a codec.
            Some(_) => Err(None),
            None => codec.ok_or(None).and_then(|codec| (codec.encode)(log.erased_items()).map_err(Some)),
        };
        let items = items.map_err(|reason| unwritable(&format!("`{}`", log.describe()), ty.name(), reason))?;
        let name = registered.or(log.saved_name.as_deref()).unwrap_or(ty.name()).to_owned();
        let count = u32::try_from(log.span().count()).map_err(|_| format!("over 2^32 of `{}`", log.describe()))?;
        Ok(Some(SavedLog { topic, name, is_registered: registered.is_some(), count, items: Blob(items) }))
    }

    fn member(&self, member: &Member) -> Result<SavedSystem, String> {
        let Some(reader) = member.reader() else {
            return Ok(SavedSystem { is_built_in: member.is_built_in, had_turn: true, ..SavedSystem::default() });
        };
        let (name, is_saving_run) = (reader.name().unwrap_or_default(), reader.is_saving_run.load(Relaxed));
        for &seat in reader.logs() {
            if let Err(reason) = &self.logs[seat.log.0 as usize]
                && self.progress(seat, is_saving_run).unread_count(self.world.logs.get(seat.log).end()) > 0
            {
                return Err(format!("system `{name}` has yet to read {reason}"));
            }
        }
        let mut locals = Vec::new();
        for local in reader.locals.iter().filter(|local| !self.world.consents.leaves_out(local.ty)) {
            let id = local.ty.id();
            let codec = self.world.consents.codecs.get(&id).copied().or_else(|| self.names.codec(id));
            if !self.is_left_out(id, codec) {
                let is_running = || Err("its system is running, and has left no copy".to_owned());
                let encode =
                    |codec: Codec| local.with(|value| (codec.encode)(&**value as &dyn Any)).unwrap_or_else(is_running);
                let what = || format!("system `{name}` has a `Local` of `{}`", ShortName(local.ty.name()));
                let bytes = codec.ok_or(None).and_then(|codec| encode(codec).map_err(Some));
                let bytes = bytes.map_err(|reason| unwritable(&what(), local.ty.name(), reason))?;
                locals.push((local.ty.name().to_owned(), Blob(bytes)));
            }
        }
        let had_turn = |Turn { next, position }: &Turn| *position < next.load(Relaxed) + usize::from(is_saving_run);
        let had_turn = member.turn.as_ref().is_some_and(had_turn);
        Ok(SavedSystem { is_built_in: member.is_built_in, had_turn, locals, ..self.reader(&reader) })
    }

    fn absent(&self, system: &AbsentSystem) -> SavedSystem {
        let locals = system.locals.iter().map(|(name, bytes)| (name.clone(), Blob(bytes.to_vec()))).collect();
        SavedSystem {
            is_built_in: system.is_built_in,
            had_turn: system.had_turn,
            locals,
            ..self.reader(&system.reader)
        }
    }

    fn progress(&self, seat: LogSeat, is_saving_run: bool) -> Progress {
        if is_saving_run { self.world.logs.progress_after_run(seat) } else { self.world.logs.progress(seat).clone() }
    }

    /// What is left out has no entry, so the loaded system finds all of that new.
    fn reader(&self, reader: &Reader) -> SavedSystem {
        let (world, is_saving_run) = (self.world, reader.is_saving_run.load(Relaxed));
        let mut saved = SavedSystem { runs: reader.runs(), ..SavedSystem::default() };
        for &seat in reader.watches() {
            let Some(name) = self.names.component_name(world.tables.components[seat.component].ty) else {
                continue;
            };
            let unseen = if seat.watch == Watch::Added { &mut saved.added } else { &mut saved.changed };
            let slots = unseen.entry(name.to_owned()).or_default();
            world.list_unseen(seat, if is_saving_run { Marks::AfterRun } else { Marks::All }, slots);
            slots.sort_unstable();
        }
        for &seat in &reader.seats.resources {
            let (cell, versions) = (world.resources.cell(seat.id), world.resources.versions(seat));
            if let Some(name) = self.names.resource_name(cell.ty.id()).filter(|_| cell.is_present()) {
                let news = cell.news_since(if is_saving_run { versions.given } else { versions.seen });
                saved.resources.insert(name.to_owned(), news);
            }
        }
        for &seat in reader.logs() {
            if let Ok(Some(position)) = self.logs[seat.log.0 as usize] {
                let (mut progress, span) = (self.progress(seat, is_saving_run), world.logs.get(seat.log).span());
                progress.position = if progress.is_paused { span.end } else { progress.position };
                progress.renumber(|position| position.saturating_sub(span.start));
                saved.logs.push((position, progress));
            }
        }
        saved.logs.sort_by_key(|&(log, _)| log);
        saved.gate = reader.gate.as_ref().map(|gate| gate.lock().unwrap_or_else(PoisonError::into_inner).clone());
        saved
    }
}

/// Without a reason, the type is not known to serialize.
fn unwritable(what: &str, path: &str, reason: Option<String>) -> String {
    let name = ShortName(path);
    let fix = format!("or leave it out with `registry.transient::<{name}>()`");
    match reason {
        Some(reason) => format!("{what}, which cannot be written: {reason}; mend that, {fix}"),
        None => format!(
            "{what}, which is not known to serialize; derive `Serialize` and `Deserialize` for it (and call \
             `registry.saveable::<{name}>()` if its system is generic), {fix}"
        ),
    }
}
