//! The units that one player has picked. That is no part of the game's state: only the orders are.

use crate::input::Input;
use crate::parts::*;
use ecs::prelude::*;
use glam::Vec2;

/// Picks a faction's soldiers within the box between two corners, in place of any others.
pub fn select(world: &mut World, faction: Faction, [a, b]: [Vec2; 2]) {
    let old: Vec<_> = world.query_filtered::<Entity, With<Selected>>().iter().collect();
    world.remove_batch::<Selected>(old);
    let soldiers = world.query_filtered::<(Entity, &Transform, &Faction), (With<Unit>, Without<Worker>)>();
    let picked = soldiers.iter().filter(|(_, at, own)| **own == faction && at.pos.clamp(a.min(b), a.max(b)) == at.pos);
    let picked: Vec<_> = picked.map(|(soldier, ..)| (soldier, Selected)).collect();
    world.insert_batch(picked).expect("they were just found");
}

/// Sends those that are picked to a place, from the next step on.
pub fn send_to(world: &mut World, place: Vec2) {
    let ids = world.query_filtered::<&NetId, With<Selected>>().iter().copied().collect();
    world.send_event(Input::Move(ids, place));
}
