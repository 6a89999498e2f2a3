//! The world's types and archetypes, and the schedule's systems.

use ecs::{ArchetypeRef, ComponentType, Schedule, Variant, World};
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::time::Duration;

/// The largest so many are listed.
const MOST_ARCHETYPES: usize = 200;

pub(super) fn type_names(archetype: ArchetypeRef<'_>) -> Vec<String> {
    archetype.types().map(ComponentType::short_name).collect()
}

pub fn types(world: &World) -> Value {
    let mut types: Vec<_> = world.component_types().map(|(ty, count)| (ty.short_name(), ty, count)).collect();
    types.sort_by(|a, b| a.0.cmp(&b.0));
    let describe = |(name, ty, count): (String, ComponentType, usize)| {
        json!({
            "name": name,
            "path": ty.name(),
            "count": count,
            "size": ty.size(),
            "is_sparse": ty.is_sparse(),
            "is_point": ty.is_point(),
        })
    };
    types.into_iter().map(describe).collect()
}

pub fn archetypes(world: &World) -> Value {
    let mut all: Vec<_> = world.archetypes().enumerate().map(|(position, it)| (it.bytes(), position, it)).collect();
    all.retain(|&(bytes, ..)| bytes > 0);
    all.sort_unstable_by_key(|&(bytes, position, _)| (Reverse(bytes), position));
    let describe = |&(bytes, position, archetype): &(usize, usize, ArchetypeRef<'_>)| json!({ "position": position, "types": type_names(archetype), "count": archetype.len(), "bytes": bytes });
    json!({
        "rows": all.iter().take(MOST_ARCHETYPES).map(describe).collect::<Value>(),
        "total": all.len(),
        "bytes": all.iter().map(|(bytes, ..)| bytes).sum::<usize>(),
    })
}

/// The times are sums, so that the page can chart their growth with no reset that the game would notice.
pub fn profile(schedule: &Schedule) -> Value {
    let (profile, micros) = (schedule.profile(), |time: Duration| time.as_secs_f64() * 1e6);
    let rows =
        profile.rows.iter().map(|row| json!([row.name, micros(row.mean) * profile.ticks as f64, micros(row.max)]));
    json!({ "ticks": profile.ticks, "rows": rows.collect::<Value>() })
}

pub fn systems(schedule: &Schedule) -> Value {
    let explanation = schedule.explain();
    let systems = explanation.systems.iter().map(|system| {
        let kind = match (system.variant, system.gain) {
            (None, _) => system.simd.map(|_| "being timed".to_owned()),
            (Some(Variant::Vector(level)), Some(gain)) => Some(format!("{level}, {gain:.1}× plain")),
            (Some(Variant::Vector(level)), None) => Some(level.to_string()),
            (Some(_), _) => Some("plain".to_owned()),
        };
        json!({
            "name": system.name,
            "stage": format!("{:?}", system.stage),
            "loop": kind,
            "serial_because": system.serial_because,
            "runs": system.runs,
            "threaded_runs": system.threaded_runs,
            "fused_with": system.fused_with,
            "visited": system.visited,
            "reads": system.reads,
            "writes": system.writes,
        })
    });
    json!({ "threads": explanation.threads, "systems": systems.collect::<Value>() })
}
