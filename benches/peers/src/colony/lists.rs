//! What hecs and sky_ecs share: the lists that stand in for commands and events, and the rules that fill them.

use super::parts::{Health, Order, Smelter, Transform, Worker, nearest};
use glam::Vec2;

/// `E` is a library's handle.
pub(super) struct Lists<E> {
    pub hits: Vec<(E, f32)>,
    pub spent: Vec<E>,
    pub dead: Vec<E>,
    pub dug: Vec<Transform>,
    pub picked_up: Vec<E>,
    pub free_ore: Vec<(E, Vec2)>,
    pub smelters: Vec<(E, Vec2)>,
    /// Items, each with its smelter.
    pub deliveries: Vec<(E, E)>,
}

impl<E: Copy + PartialEq + Send + Sync> Lists<E> {
    pub(super) fn new() -> Self {
        let (hits, spent, dead, dug, picked_up, free_ore, smelters, deliveries) = Default::default();
        Self { hits, spent, dead, dug, picked_up, free_ore, smelters, deliveries }
    }

    /// A worker's turn. `reserve` reserves some ore, and gives its place and whether it was reserved already.
    #[inline(always)]
    pub(super) fn work(
        &mut self,
        (at, health, worker, order): (&Transform, &Health, &mut Worker<E>, &mut Order),
        delivered: &mut u32,
        reserve: impl FnOnce(E) -> (Vec2, bool),
    ) {
        match *worker {
            Worker::Idle if health.0 <= 0.0 => {}
            Worker::Idle => {
                let Some((item, _)) = nearest(&self.free_ore, at.pos, 120.0) else { return };
                if !reserve(item).1 {
                    *worker = Worker::Fetching(item);
                }
            }
            Worker::Fetching(item) => {
                let (to, _) = reserve(item);
                *order = Order::MoveTo(to);
                if at.pos.distance(to) < 1.5 {
                    self.picked_up.push(item);
                    *worker = Worker::Carrying(item);
                }
            }
            Worker::Carrying(item) => {
                let Some((smelter, to)) = nearest(&self.smelters, at.pos, 150.0) else { return };
                *order = Order::MoveTo(to);
                if at.pos.distance(to) < 2.0 {
                    (*order, *delivered) = (Order::Hold, *delivered + 1);
                    if health.0 > 0.0 {
                        self.deliveries.push((item, smelter));
                        *worker = Worker::Idle;
                    }
                }
            }
        }
    }

    /// A smelter's turn, which says whether it made an ingot. `melt` makes an item one, and says whether it was ore.
    pub(super) fn smelt(&self, entity: E, smelter: &mut Smelter<E>, melt: impl FnMut(E) -> bool) -> bool {
        let has_melted = smelter.is_on && smelter.work.tick() && smelter.stock.iter().copied().any(melt);
        smelter.stock.extend(self.deliveries.iter().filter(|it| it.1 == entity).map(|it| it.0));
        has_melted
    }
}
