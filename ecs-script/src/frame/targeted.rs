//! Finds the call and the row of each event's `target`, for `q.events`.

use super::instance::Job;
use crate::call::signature::{Delivery, has_target};
use crate::columns::segment::RowSet;
use crate::value::ScriptValue;
use ecs::{ComponentType, World};

/// Gives each of a script's jobs those of its `ctx.events` whose target it holds.
pub(crate) fn deliver(world: &World, types: &[ComponentType], events: &ScriptValue, jobs: &mut [&mut Job]) {
    // An event's table, its row there, the position of its type among those with a target, and its place in its list.
    let mut targets = Vec::new();
    for (kind, event) in types.iter().filter(|event| has_target(**event)).enumerate() {
        let Some(ScriptValue::List(events)) = events.get(event.name()) else { continue };
        for (nth, event) in events.iter().enumerate() {
            let place = event.get("target").and_then(ScriptValue::as_entity).and_then(|target| world.row_of(target));
            targets.extend(place.map(|(archetype, row)| (archetype, row, kind, nth)));
        }
    }
    targets.sort_unstable();
    for Job { batch, call, .. } in jobs.iter_mut().map(|job| &mut **job).filter(|_| !targets.is_empty()) {
        let mut rows_before = 0;
        for segment in &batch.segments {
            let [first, last] = [0, segment.rows.len() - 1].map(|at| (segment.archetype, segment.rows.get(at)));
            let from = &targets[targets.partition_point(|it| (it.0, it.1) < first)..];
            for &(_, row, kind, nth) in from.iter().take_while(|it| (it.0, it.1) <= last) {
                let place = match &segment.rows {
                    RowSet::Span(span) => Some(row - span.start),
                    RowSet::Picked(rows) => rows.binary_search(&row).ok(),
                };
                call.deliveries.extend(place.map(|place| Delivery { kind, nth, row: rows_before + place }));
            }
            rows_before += segment.rows.len();
        }
        call.deliveries.sort_unstable_by_key(|delivery| (delivery.kind, delivery.nth));
    }
}
