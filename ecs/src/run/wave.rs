//! Runs groups that do not conflict, side by side if that pays, and applies their commands.

use super::condition::{self, Condition};
use super::failure::{PassFailures, SystemFailure};
use super::group::{Group, assert_no_conflict};
use super::laps::Lap;
use super::node::Node;
use super::trace::{Observers, Step};
use crate::pool::Pool;
use crate::rules::overlap::Overlap;
use crate::rules::term::Trait;
use crate::world::World;
use crate::world::access::WorldCell;

/// Groups that do not conflict, and so may run side by side.
pub(crate) struct Wave {
    groups: Vec<Group>,
    /// Whether it begins a cohort: the systems that all run, on any settings, even if one of them panics.
    pub(crate) begins_cohort: bool,
    /// Whether it is one system that takes `&World` or `&mut World`.
    pub(crate) takes_world: bool,
    pub(crate) has_commands: bool,
    pub(crate) side_by_side_runs: u64,
}

impl Wave {
    /// Panics if systems of different groups conflict.
    pub(super) fn new(groups: Vec<Group>, begins_cohort: bool) -> Self {
        for (at, group) in groups.iter().enumerate() {
            for (earlier, later) in groups[..at].iter().flat_map(|it| group.nodes().iter().map(move |node| (it, node)))
            {
                assert_no_conflict(earlier.nodes(), later, Overlap::SideBySide);
            }
        }
        let has = |wanted| groups.iter().flat_map(Group::nodes).any(|node| node.access.has(wanted));
        let (takes_world, has_commands) = (has(Trait::World), has(Trait::Commands));
        Self { groups, begins_cohort, takes_world, has_commands, side_by_side_runs: 0 }
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.groups.iter().flat_map(Group::nodes)
    }

    pub(crate) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.groups.iter_mut().flat_map(Group::nodes_mut)
    }

    #[inline(never)]
    pub(crate) fn apply_commands(
        &mut self,
        world: &mut World,
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        first_refusal: &mut Option<Box<SystemFailure>>,
    ) {
        for node in self.nodes_mut().filter(|node| node.has_commands) {
            let waiting = observers.tracer.is_some().then(|| world.waiting_command_lists());
            node.apply(world, first_refusal);
            if observers.is_timing {
                node.accounts.commands.this_tick.add(observers.laps.lap(world, pool));
            }
            if waiting.is_some_and(|lists| lists != world.waiting_command_lists()) {
                observers.trace(world, pool, Step::commands_of(node));
            }
        }
    }

    /// Whether the time that overlapping would save, going by the last run, repays the hand-off.
    #[inline]
    fn is_worth_overlapping(&self, pool: &Pool) -> bool {
        self.groups.len() > 1 && {
            let costs = self.groups.iter().map(Group::nanos);
            let (total, longest) =
                costs.fold((0.0, 0.0_f64), |(total, longest), cost| (total + cost, longest.max(cost)));
            pool.repays(total - longest)
        }
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        failures: &mut PassFailures,
    ) {
        if observers.tracer.is_some() {
            return self.run_traced(world, conditions, pool, observers, failures);
        }
        if self.is_worth_overlapping(pool) {
            return self.run_overlapped(world, conditions, pool, observers, failures);
        }
        for group in &mut self.groups {
            if failures.is_stopped {
                return;
            }
            // If a system cannot begin, those before it still run.
            let mut begun = Ok(());
            group.begin(world, conditions, pool, &mut begun);
            // SAFETY: the group has just begun on this world, which is borrowed mutably.
            unsafe { group.run(WorldCell::new(world), pool) };
            group.finish(world, conditions, failures);
            if observers.is_timing {
                group.charge(observers.laps.lap(world, pool));
            }
            begun.unwrap_or_else(|failure| failures.stop(failure));
        }
    }

    /// The same with all groups side by side.
    #[inline(never)]
    fn run_overlapped(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        failures: &mut PassFailures,
    ) {
        self.side_by_side_runs += 1;
        if failures.is_stopped {
            return;
        }
        let (groups, mut begun) = (&mut self.groups[..], Ok(()));
        groups.iter_mut().for_each(|group| group.begin(world, conditions, pool, &mut begun));
        // SAFETY: the groups have just begun on this world, which is borrowed mutably, and `new` has checked that they do
        // not conflict.
        unsafe { run_side_by_side(groups, WorldCell::new(world), pool) };
        groups.iter_mut().for_each(|group| group.finish(world, conditions, failures));
        if observers.is_timing {
            charge(groups, observers.laps.lap(world, pool));
        }
        begun.unwrap_or_else(|failure| failures.stop(failure));
    }

    /// The same, one system at a time. The other members of a fused group sit out, as if their conditions were false.
    #[cold]
    fn run_traced(
        &mut self,
        world: &mut World,
        conditions: &mut [Condition],
        pool: &Pool,
        observers: &mut Observers<'_, '_>,
        failures: &mut PassFailures,
    ) {
        for group in &mut self.groups {
            for member in 0..group.nodes().len() {
                if failures.is_stopped {
                    return;
                }
                group.nodes_mut().iter_mut().for_each(|node| node.has_begun = false);
                let begun = condition::begin(&mut group.nodes_mut()[member], conditions, world, pool);
                // SAFETY: a member runs only if it has just begun on this world, which is borrowed mutably.
                unsafe { group.run(WorldCell::new(world), pool) };
                group.finish(world, conditions, failures);
                if observers.is_timing {
                    group.charge(observers.laps.lap(world, pool));
                }
                // A built-in system only marks a place in the order.
                if let Some(node) = group.nodes().get(member).filter(|it| it.has_begun && !it.member.is_built_in) {
                    observers.trace(world, pool, Step::run_of(node));
                }
                begun.unwrap_or_else(|failure| failures.stop(failure));
            }
        }
    }
}

/// # Safety
/// The duties are those of [`Group::run`], for each group. They do not conflict with each other.
#[inline(never)]
unsafe fn run_side_by_side(groups: &mut [Group], world: WorldCell<'_>, pool: &Pool) {
    // SAFETY: the caller promises that each group has begun on this world, and that none conflicts with another.
    pool.share_items(groups.iter_mut(), |group| unsafe { group.run(world, pool) });
}

/// Splits a lap among the groups that ran in it, by their own times.
#[inline(never)]
fn charge(groups: &mut [Group], lap: Lap) {
    let weight = |group: &Group| group.nanos() + group.index_time().nanos + 1.0;
    let total: f64 = groups.iter().map(weight).sum();
    groups.iter_mut().for_each(|group| group.charge(lap.scaled(weight(group) / total)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::Query;
    use crate::run::rows::scalar_rows;
    use crate::run::service::service;
    use crate::run::system::{Options, System};
    use crate::simd::Simd;
    use crate::storage::component::Component;
    use crate::storage::entity::Entity;
    use crate::storage::place::Whole;
    use crate::world::roster::Member;
    use std::marker::PhantomData;
    use std::sync::Arc;

    struct Heat;

    impl Component for Heat {
        type Storage = Whole;
    }

    const OPTIONS: Options =
        Options { names: &["heat"], parallel: false, serial: false, per_chunk: false, parents_first: false };

    fn warm() -> System {
        scalar_rows(PhantomData::<((&mut Heat,), ())>, OPTIONS, |_| {})
    }

    fn feel() -> System {
        scalar_rows(PhantomData::<((&Heat,), ())>, OPTIONS, |_| {})
    }

    fn feel_others() -> System {
        scalar_rows(
            PhantomData::<((Entity, Query<&Heat>), ())>,
            Options { names: &["me", "others"], ..OPTIONS },
            |_| {},
        )
    }

    fn idle() -> System {
        service::<(), (), (), _>(PhantomData, Options { names: &[], ..OPTIONS }, |()| {})
    }

    fn wave(groups: &[&[fn() -> System]]) -> Wave {
        let mut keys = Default::default();
        let mut node = |system: &fn() -> System| {
            let member = Arc::new(Member::new(String::new(), false, None));
            Node::new(system().blueprint, 0, member, Simd::Baseline, &mut keys).unwrap()
        };
        Wave::new(groups.iter().map(|systems| Group::new(systems.iter().map(&mut node).collect())).collect(), true)
    }

    #[test]
    fn readers_share_a_wave_and_a_writer_is_fused_with_a_reader_of_its_own_row() {
        assert_eq!(wave(&[&[feel], &[feel], &[idle]]).groups().len(), 3);
        assert_eq!(wave(&[&[warm, feel]]).nodes().count(), 2);
    }

    #[test]
    #[should_panic(expected = "`feel` must wait for `warm` over `Heat`")]
    fn a_wave_refuses_a_reader_beside_a_writer() {
        wave(&[&[warm], &[idle], &[feel]]);
    }

    #[test]
    #[should_panic(expected = "`feel_others` must wait for `warm` over `Heat`")]
    fn a_group_refuses_a_reader_of_other_rows_after_a_writer() {
        wave(&[&[warm, feel_others]]);
    }

    #[test]
    #[should_panic(expected = "`idle` cannot be fused, because it is not a loop")]
    fn a_group_refuses_a_service() {
        wave(&[&[warm, idle]]);
    }
}
