//! The conditions of a pass: when they are asked, and when their input counts as read.

use super::fault::Fault;
use super::node::Node;
use crate::param::state::Read;
use crate::pool::Pool;
use crate::world::World;

/// What a false condition does to the changes and events that its systems have not seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backlog {
    Keep,
    Discard,
}

pub(crate) struct Condition {
    pub(crate) node: Node,
    negated: bool,
    backlog: Backlog,
    /// In this pass.
    verdict: Option<bool>,
    /// It held, and keeps its input until one of its systems has acted on that.
    is_owed: bool,
}

impl Condition {
    pub(crate) fn new(node: Node, negated: bool, backlog: Backlog) -> Self {
        Self { node, negated, backlog, verdict: None, is_owed: false }
    }

    #[inline]
    pub(crate) fn begin_pass(&mut self) {
        (self.verdict, self.is_owed) = (None, false);
    }

    fn holds(&mut self, world: &mut World, pool: &Pool) -> Result<bool, Box<Fault>> {
        if self.verdict.is_none() {
            self.node.has_begun = false;
            let holds = self.node.evaluate(world, pool)? != self.negated;
            (self.verdict, self.is_owed) = (Some(holds), holds && self.node.has_begun);
            if !self.is_owed {
                self.node.catch_up(world, if self.node.has_begun { Read::ByCondition } else { Read::Messages });
            }
        }
        Ok(self.verdict == Some(true))
    }
}

/// Begins a system if its conditions hold. All of them are evaluated.
#[inline]
pub(super) fn begin(
    node: &mut Node,
    conditions: &mut [Condition],
    world: &mut World,
    pool: &Pool,
) -> Result<(), Box<Fault>> {
    let (mut runs, mut discards) = (true, false);
    for &at in node.conditions.iter().filter(|_| node.is_bound()) {
        if !conditions[at].holds(world, pool)? {
            runs = false;
            discards |= conditions[at].backlog == Backlog::Discard;
        }
    }
    if runs && node.begin(world, pool)? {
        return Ok(());
    }
    node.had_turn = true;
    if runs || discards {
        node.catch_up(world, if discards { Read::Everything } else { Read::Messages });
        // Changes wait for a system that lacks its `Single`, and so they do for its conditions.
        settle(node, conditions, world, if discards { Read::ByCondition } else { Read::Messages });
    }
    Ok(())
}

/// Follows a system's reading of its input.
#[inline]
pub(super) fn settle(node: &Node, conditions: &mut [Condition], world: &mut World, read: Read) {
    for &at in &node.conditions {
        let Condition { node, is_owed, .. } = &mut conditions[at];
        if *is_owed {
            *is_owed = read == Read::Messages;
            node.catch_up(world, read);
        }
    }
}
