//! Carries changes of transforms down `ChildOf`.
//!
//! Roots are one loop over those that changed. For the children there are two ways, which store the same bits: a walk
//! down from each change, which costs nothing for a still tree, and a `parents_first` loop over all, which costs much
//! less for each. The walk begins, and hands over to the loop once it looks like reaching many. That depends only on
//! the world.

use super::plane::Transform2D;
use super::space::Transform;
use crate::param::state::Discovery;
use crate::prelude::*;
use crate::run::system::System;
use crate::storage::change::Touch;
use crate::storage::place::Whole;
use std::marker::PhantomData;

/// The walk gives up if it would reach more than one child in this many.
const WALKED_SHARE: usize = 8;
/// It does not judge by fewer visits than these.
const MIN_VISITS: usize = 256;

/// A transform that is relative to a parent.
pub(super) trait Placement: Component + Copy {
    type Global: Component<Storage = Whole> + Copy + From<Self>;

    fn within(self, parent: &Self::Global) -> Self::Global;
    fn floats(global: &Self::Global) -> impl IntoIterator<Item = f32>;
}

/// Stores an entity's global transform if its bits differ, and says whether they did.
#[inline(always)]
fn place<T: Placement>(local: T, parent: Option<&T::Global>, global: &mut Mut<'_, T::Global>) -> bool {
    let new = match parent {
        Some(parent) => local.within(parent),
        None => local.into(),
    };
    let floats = T::floats(&new).into_iter().zip(T::floats(global));
    let differs = floats.fold(0, |bits, (new, old)| bits | (new.to_bits() ^ old.to_bits())) != 0;
    global.store(new, if differs { Touch::Changed } else { Touch::Untouched });
    differs
}

/// What the walk leaves for the loop, and its scratch space.
struct Walk<T> {
    is_loop_due: bool,
    starts: Vec<Entity>,
    parents: Vec<Entity>,
    of: PhantomData<T>,
}

impl<T: Placement> Resource for Walk<T> {
    const TRANSIENT: bool = true;
}

#[system(crate = crate, scalar, Without<T::Global>)]
fn add_globals<T: Placement>(entity: Entity, local: &T, mut commands: Commands) {
    commands.insert(entity, T::Global::from(*local));
}

/// An entity whose own transform is new. A new parent counts as that.
type Moved<T> = Or<(Changed<T>, Added<<T as Placement>::Global>)>;

#[system(crate = crate, Moved<T>, Not<SourceOf<ChildOf>>)]
fn place_roots<T: Placement>(local: &T, mut global: Mut<T::Global>) {
    place(*local, None, &mut global);
}

#[exclusive(crate = crate)]
fn walk_from_changes<T: Placement>(
    moved: Query<Entity, (Moved<T>, Or<(SourceOf<ChildOf>, TargetOf<ChildOf>)>)>,
    set_by_hand: Query<Entity, (Changed<T::Global>, Without<T>)>,
    unplaced: RemovedComponents<T::Global>,
    locals: Query<&T>,
    mut globals: Query<&mut T::Global>,
    pairs: PairReader<ChildOf>,
    mut walk: ResMut<Walk<T>>,
) {
    let Walk { is_loop_due, starts, parents, .. } = &mut *walk;
    *is_loop_due = false;
    if pairs.is_empty() {
        return;
    }
    let budget = MIN_VISITS.max(pairs.len() / WALKED_SHARE);
    let others = set_by_hand.iter().chain(unplaced.read()).filter(|&entity| pairs.sources(entity).len() > 0);
    starts.clear();
    starts.extend(moved.iter().chain(others).take(budget + 1));
    *is_loop_due = starts.len() > budget;
    let mut visits = 0_usize;
    for (&start, begun) in starts.iter().zip(1..).filter(|_| starts.len() <= budget) {
        if let (Some((parent, _)), Ok(local)) = (pairs.targets(start).next(), locals.get(start)) {
            let parent = globals.get(parent).ok().copied();
            globals.get_mut(start).into_iter().for_each(|mut global| _ = place(*local, parent.as_ref(), &mut global));
        }
        parents.clear();
        parents.push(start);
        while let Some(parent) = parents.pop() {
            let children = pairs.sources(parent);
            visits += children.len();
            if visits > MIN_VISITS && visits.saturating_mul(starts.len()) > budget.saturating_mul(begun) {
                *is_loop_due = true;
                return;
            }
            let parent = globals.get(parent).ok().copied();
            for (child, _) in children {
                if let (Ok(local), Ok(mut global)) = (locals.get(child), globals.get_mut(child))
                    && place(*local, parent.as_ref(), &mut global)
                    && pairs.sources(child).len() > 0
                {
                    parents.push(child);
                }
            }
        }
    }
}

/// The walk, which prepares its world when it is bound.
const fn prepared_walk<T: Placement>() -> System {
    let prepare: &[Discovery] = const {
        &[Some(|target| {
            let (is_loop_due, starts, parents, of) = Default::default();
            target.0.get_resource_or_insert_with(|| Walk::<T> { is_loop_due, starts, parents, of });
        })]
    };
    let walk = walk_from_changes::<T>();
    let place = walk.blueprint.place;
    walk.at(place, prepare)
}

#[for_each_pair(ChildOf, crate = crate, parents_first)]
fn place_children<T: Placement>(local: &T, mut global: Mut<T::Global>, #[target] parent: Option<&T::Global>) {
    place(*local, parent, &mut global);
}

fn propagate_one<T: Placement>() -> Systems {
    let all_children = place_children::<T>.run_if(when(|walk: &Walk<T>| walk.is_loop_due));
    (place_roots::<T>, prepared_walk::<T>, all_children).chain()
}

/// The systems that bring global transforms up to date, for a place besides that of [`TransformPlugin`], such as the middle
/// of a fixed step. They add no global transform, so spawn it with an entity that needs it before the plugin's turn.
pub fn propagate() -> Systems {
    (propagate_one::<Transform2D>(), propagate_one::<Transform>()).into_systems()
}

/// The systems of [`TransformPlugin`], to order others against.
#[derive(SystemSet, Clone, Copy, PartialEq, Eq, Debug)]
#[system_set(crate = crate)]
pub struct TransformSystems;

/// Keeps global transforms up to date, in [`Stage::PostUpdate`].
///
/// It gives one to each entity that has a [`Transform`] or a [`Transform2D`] and lacks it. A child whose parent has none
/// counts as a root. A global transform counts as changed only where it has.
#[derive(Clone, Copy, Default, Debug)]
pub struct TransformPlugin;

impl Plugin for TransformPlugin {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        let adding = (add_globals::<Transform2D>, add_globals::<Transform>);
        builder.add_to(Stage::PostUpdate, (adding, apply_commands, propagate()).chain().in_set(TransformSystems))
    }

    #[cfg(feature = "serde")]
    fn register(&self, registry: &mut Registry) {
        registry.component::<Transform2D>("transform").component::<super::GlobalTransform2D>("global_transform");
        registry.component::<Transform>("transform3d").component::<super::GlobalTransform>("global_transform3d");
    }
}
