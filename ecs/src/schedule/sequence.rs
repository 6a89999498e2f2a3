//! The way through `Startup` and `StateTransition`, whose systems run one by one.
//!
//! Each state has a block of systems that takes it through one change, and a sub-state's block lies after its parent's.
//! The way leads straight through the blocks, but for these jumps to a block's `Begin`:
//!
//! | From | To | If |
//! |---|---|---|
//! | `End` | the same state | it has gone through a change, and may have another |
//! | `Begin` | a sub-state | the state is about to leave the mode that this belongs to, and this has yet to end |
//! | `Begin` | the parent | the sub-state has ended, so that the parent can go on |

use super::follower::{Modes, Parent, Phase, Progress};
use super::sub_states::SubStates;
use super::transitions::StatePhase;
use crate::run::node::Node;
use crate::run::wave::Wave;
use crate::world::World;
use crate::world::readers::Reader;
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

/// A pass that the next tick finishes, if it has failed or was saved halfway.
pub(super) struct Sequence {
    /// The first system that has not had its turn. The world's roster shares it.
    pub(super) next: Arc<AtomicUsize>,
    /// What follows each system, for a state.
    pub(super) steps: Vec<Option<StatePhase>>,
}

/// One state's follower, and the position of the system that holds it.
#[derive(Clone, Copy)]
struct Place<'a> {
    at: usize,
    step: StatePhase,
    reader: &'a Reader,
}

impl Place<'_> {
    /// Nothing in `action` may run the user's hooks, which could save the follower.
    fn with<R>(self, action: impl FnOnce(&mut dyn Modes, &mut Progress) -> R) -> R {
        let result = self.reader.locals[0].with(|follower| {
            let (modes, progress) = (self.step.open)(&mut **follower);
            action(modes, progress)
        });
        result.expect("the follower's system is not running")
    }
}

impl Sequence {
    /// The position of each state's follower, with its step.
    pub(super) fn followers(&self) -> impl DoubleEndedIterator<Item = (usize, StatePhase)> {
        self.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.filter(|it| it.phase == Phase::Begin)?)))
    }

    fn places<'a>(
        &'a self,
        waves: &'a [Wave],
        wanted: impl Fn(&StatePhase) -> bool,
    ) -> impl Iterator<Item = Place<'a>> {
        let reader = |at: usize| waves[at].nodes().find_map(Node::reader).expect("the follower is bound");
        let followers = self.followers().filter(move |(_, step)| wanted(step));
        followers.map(move |(at, step)| Place { at, step, reader: reader(at) })
    }

    fn place_of<'a>(&'a self, state: TypeId, waves: &'a [Wave]) -> Place<'a> {
        self.places(waves, |step| step.mode.id == state).next().expect("a state has all its steps")
    }

    fn sub_states<'a>(&'a self, parent: TypeId, waves: &'a [Wave]) -> impl Iterator<Item = Place<'a>> {
        self.places(waves, move |step| step.parent == Some(parent))
    }

    fn parent_of(&self, step: StatePhase, waves: &[Wave], world: &World) -> Parent {
        let Some(parent) = step.parent else { return Parent::None };
        let Some(owner) = SubStates::owner(world, step.mode.id) else { return Parent::Elsewhere };
        self.place_of(parent, waves).with(|modes, progress| progress.as_parent(modes, owner))
    }

    fn drop_due_below(&self, parent: TypeId, waves: &[Wave]) {
        for place in self.sub_states(parent, waves) {
            place.with(|_, progress| progress.drop_due());
            self.drop_due_below(place.step.mode.id, waves);
        }
    }

    /// Takes one state through a phase. Returns the position to go on from, unless that is the next.
    pub(super) fn act(&self, step: StatePhase, phase: Phase, waves: &[Wave], world: &mut World) -> Option<usize> {
        let (state, own) = (step.mode.id, self.place_of(step.mode.id, waves));
        let is_at_rest = || own.with(|_, progress| progress.is_at_rest());
        if matches!(phase, Phase::Change | Phase::Despawn | Phase::End) && is_at_rest() {
            if phase == Phase::Change && step.parent.is_some() {
                SubStates::settle(world, state);
            }
            return None;
        }
        let parent = self.parent_of(step, waves, world);
        match phase {
            Phase::Change if own.with(|_, progress| progress.has_due()) => self.drop_due_below(state, waves),
            Phase::Change if step.parent.is_some() => SubStates::settle(world, state),
            Phase::Begin => {
                own.with(|modes, progress| progress.review_changes(parent, modes, world));
                if let Some(parent) = step.parent.filter(|_| own.with(|_, progress| progress.has_made_way())) {
                    return Some(self.place_of(parent, waves).at);
                }
                let is_in_the_way = |place: &Place<'_>| {
                    self.parent_of(place.step, waves, world) == Parent::Waits
                        && !place.with(|_, progress| progress.has_made_way())
                };
                if let Some(place) = self.sub_states(state, waves).find(is_in_the_way) {
                    return Some(place.at);
                }
            }
            Phase::End => {
                self.sub_states(state, waves).for_each(|place| place.with(|_, progress| progress.follow_parent_again()))
            }
            _ => {}
        }
        let (had_change, doomed) =
            own.with(|modes, progress| (progress.has_change(), progress.act(phase, parent, modes, world, own.reader)));
        doomed.into_iter().for_each(|entity| _ = world.despawn(entity));
        let may_have_more = had_change && (step.parent.is_some() || own.with(|_, progress| progress.has_change()));
        (phase == Phase::End && may_have_more).then_some(own.at)
    }
}
