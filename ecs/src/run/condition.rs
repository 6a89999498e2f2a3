//! The conditions of a pass: when they are asked, and when their input counts as read.

use super::failure::{Cause, SystemFailure};
use super::node::Node;
use super::system::Blueprint;
use crate::param::state::Read;
use crate::pool::Pool;
use crate::world::World;
use crate::world::gate::ModeTest;
use crate::world::time::Time;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

/// What a false condition does to the changes and events that its systems have not seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backlog {
    Keep,
    Discard,
}

/// What follows the answer of a clause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    /// A later clause.
    Ask(usize),
    Verdict(bool),
}

/// What must hold too. It uses only what its clause's system declares.
#[derive(Clone)]
pub(crate) enum Test {
    Closure(Arc<dyn Fn(&World) -> bool + Send + Sync>),
    /// The function gives the name of the state's resource, if its absence is a mistake.
    Mode(ModeTest, fn(&World) -> Option<&'static str>),
    /// The system's `Local` adds up the time of the ticks in which it is asked, and this is passed again.
    Every(Duration),
}

impl Test {
    fn holds(&self, world: &World, node: &Node) -> bool {
        match self {
            Self::Closure(test) => test(world),
            Self::Mode(test, _) => test.exact.as_ref().is_some_and(|test| test(world)),
            Self::Every(period) => with_timer(node, |elapsed| {
                let before = std::mem::replace(elapsed, elapsed.saturating_add(world.resource::<Time>().delta()));
                period.is_zero() || elapsed.as_nanos() / period.as_nanos() > before.as_nanos() / period.as_nanos()
            }),
        }
    }
}

fn with_timer<R>(node: &Node, action: impl FnOnce(&mut Duration) -> R) -> R {
    node.reader().expect("the condition is bound").locals[0].with_value(action)
}

/// One of the systems that a condition is made of.
#[derive(Clone)]
pub(crate) struct Clause {
    pub(crate) blueprint: Blueprint,
    pub(crate) test: Option<Test>,
    /// If it is false, and if it is true.
    pub(crate) next: [Next; 2],
}

impl Clause {
    pub(crate) fn new(blueprint: Blueprint, test: Option<Test>) -> Self {
        Self { blueprint, test, next: [false, true].map(Next::Verdict) }
    }
}

struct Part {
    clause: Clause,
    node: Node,
    /// The condition held, so this keeps its input until one of the systems has acted on that.
    is_owed: bool,
}

impl Part {
    fn ask(&mut self, world: &mut World, pool: &Pool) -> Result<Next, Box<SystemFailure>> {
        let mut holds = self.node.evaluate(world, pool)?;
        if let Some(test) = self.clause.test.as_ref().filter(|_| holds) {
            holds = catch_unwind(AssertUnwindSafe(|| test.holds(world, &self.node))).map_err(|payload| {
                Box::new(SystemFailure { system: self.node.name.clone(), cause: Cause::Panic(payload) })
            })?;
            if !holds
                && let Test::Mode(_, unknown) = test
                && let Some(name) = unknown(world)
            {
                return Err(Box::new(SystemFailure {
                    system: self.node.name.clone(),
                    cause: Cause::MissingResource(name),
                }));
            }
        }
        Ok(self.clause.next[usize::from(holds)])
    }
}

pub(crate) struct Condition {
    parts: Vec<Part>,
    backlog: Backlog,
    /// In this pass.
    verdict: Option<bool>,
}

impl Condition {
    /// There is a node for each clause.
    pub(crate) fn new(clauses: &[Clause], nodes: Vec<Node>, backlog: Backlog) -> Self {
        let parts = clauses.iter().cloned().zip(nodes).map(|(clause, node)| Part { clause, node, is_owed: false });
        Self { parts: parts.collect(), backlog, verdict: None }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.parts.iter().map(|part| &part.node)
    }

    pub(crate) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.parts.iter_mut().map(|part| &mut part.node)
    }

    /// Lets each `every` count from some time on.
    pub(crate) fn set_timers(&self, elapsed: Duration) {
        let timers = self.parts.iter().filter(|part| matches!(part.clause.test, Some(Test::Every(_))));
        timers.for_each(|part| with_timer(&part.node, |timer| *timer = elapsed));
    }

    #[inline]
    pub(crate) fn begin_pass(&mut self) {
        self.verdict = None;
    }

    fn holds(&mut self, world: &mut World, pool: &Pool) -> Result<bool, Box<SystemFailure>> {
        if self.verdict.is_none() {
            let mut next = Next::Ask(0);
            for (at, part) in self.parts.iter_mut().enumerate() {
                (part.node.has_begun, part.is_owed) = (false, false);
                if next == Next::Ask(at) {
                    next = part.ask(world, pool)?;
                }
            }
            let holds = *self.verdict.insert(next == Next::Verdict(true));
            for Part { node, is_owed, .. } in &mut self.parts {
                *is_owed = holds && node.has_begun;
                if !*is_owed {
                    node.catch_up(world, if node.has_begun { Read::ByCondition } else { Read::Messages });
                }
            }
        }
        Ok(self.verdict == Some(true))
    }
}

/// Begins a system if its conditions hold. All of them are evaluated.
#[inline(never)]
pub(super) fn begin(
    node: &mut Node,
    conditions: &mut [Condition],
    world: &mut World,
    pool: &Pool,
) -> Result<(), Box<SystemFailure>> {
    let verdict = if node.conditions.is_empty() { Ok(()) } else { ask(node, conditions, world, pool)? };
    if verdict.is_err() || !node.begin(world, pool)? {
        skip(node, conditions, world, verdict.err());
    } else if node.holds_world && node.has_begun {
        set_saving_run(node, conditions, true);
    }
    Ok(())
}

/// A save from within a system counts the input of the conditions that let it run as read, so that the loaded game
/// does not run it again for the same cause.
#[inline(never)]
pub(super) fn set_saving_run(node: &Node, conditions: &[Condition], is_saving_run: bool) {
    let parts = node.conditions.iter().flat_map(|&at| &conditions[at].parts).filter(|part| part.is_owed);
    parts.filter_map(|part| part.node.reader()).for_each(|reader| reader.set_saving_run(is_saving_run));
}

/// If any is false, the inner error says what becomes of the system's input.
#[inline(never)]
fn ask(
    node: &Node,
    conditions: &mut [Condition],
    world: &mut World,
    pool: &Pool,
) -> Result<Result<(), Backlog>, Box<SystemFailure>> {
    let mut verdict = Ok(());
    for &at in node.conditions.iter().filter(|_| node.is_bound()) {
        if !conditions[at].holds(world, pool)? && verdict != Err(Backlog::Discard) {
            verdict = Err(conditions[at].backlog);
        }
    }
    Ok(verdict)
}

/// Without a backlog, its conditions held and it lacks its `Single`.
#[inline(never)]
fn skip(node: &mut Node, conditions: &mut [Condition], world: &mut World, backlog: Option<Backlog>) {
    node.had_turn = true;
    let discards = backlog == Some(Backlog::Discard);
    if backlog.is_none() || discards {
        node.catch_up(world, if discards { Read::Everything } else { Read::Messages });
        // Changes wait for a system that lacks its `Single`, and so they do for its conditions.
        settle(node, conditions, world, if discards { Read::ByCondition } else { Read::Messages });
    }
}

/// Follows a system's reading of its input.
#[inline(never)]
pub(super) fn settle(node: &Node, conditions: &mut [Condition], world: &mut World, read: Read) {
    for &at in &node.conditions {
        for Part { node, is_owed, .. } in conditions[at].parts.iter_mut().filter(|part| part.is_owed) {
            *is_owed = read == Read::Messages;
            node.catch_up(world, read);
        }
    }
}
