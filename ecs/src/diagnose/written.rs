//! Why a type is no parameter, filter or relation, and what was probably meant.

use crate::near::{Near, Point};
use crate::param::service::local::Local;
use crate::param::service::messages::{EventReader, EventWriter, RemovedComponents, RemovedRelations};
use crate::param::service::nearby::Nearby;
use crate::param::service::parallel::{PerWorker, Reduce};
use crate::param::service::resource::{Res, ResMut};
use crate::param::service::targeted::On;
use crate::query::data::Has;
use crate::query::filter::{Added, Changed, Not, Or, SourceOf, TargetOf, With, Without};
use crate::query::watched::Ref;
use crate::rules::problem::{Problem, problem};
use crate::rules::signature::Kind;
use crate::storage::change::Mut;
use crate::world::World;
use crate::world::index::Index;
use crate::world::relations::PairReader;

/// What a type of this crate, or a reference, asks of the type inside it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Wants {
    /// It is no such type.
    Nothing,
    Component {
        writes: bool,
    },
    Resource {
        writes: bool,
    },
    MergingResource,
    Event,
    TargetedEvent,
    Relation,
    ClonedRelation,
    LocalState,
    WorkerState,
    ComponentToFilter,
    RelationToFilter,
    Filters,
    PointToPair,
    PointToFind,
    Key,
    /// `World` itself.
    Borrowing,
}

/// A type that holds another, whether or not that one meets its bounds.
pub trait Wrapper {
    const WANTS: Wants;
}

macro_rules! wrappers {
    ($($wants:expr => $([$($generics:tt)*] $Type:ty),+;)*) => {$($(
        impl<$($generics)*> Wrapper for $Type {
            const WANTS: Wants = $wants;
        }
    )+)*};
}
wrappers! {
    Wants::Component { writes: false } => [T: ?Sized] &T, [T] Ref<'_, T>, [T] Has<T>, [T] RemovedComponents<'_, T>;
    Wants::Component { writes: true } => [T: ?Sized] &mut T, [T] Mut<'_, T>;
    Wants::Resource { writes: false } => [T] Res<'_, T>;
    Wants::Resource { writes: true } => [T] ResMut<'_, T>;
    Wants::MergingResource => [T] Reduce<'_, T>;
    Wants::Event => [T] EventReader<'_, T>, [T] EventWriter<'_, T>;
    Wants::TargetedEvent => [T] On<'_, T>;
    Wants::Relation => [T] PairReader<'_, T>;
    Wants::ClonedRelation => [T] RemovedRelations<'_, T>;
    Wants::LocalState => [T] Local<'_, T>;
    Wants::WorkerState => [T] PerWorker<'_, T>;
    Wants::ComponentToFilter => [T] With<T>, [T] Without<T>, [T] Added<T>, [T] Changed<T>;
    Wants::RelationToFilter => [T] SourceOf<T>, [T] TargetOf<T>;
    Wants::Filters => [T] Or<T>, [T] Not<T>;
    Wants::PointToPair => [T] Near<T>;
    Wants::PointToFind => [T: Point, F, K] Nearby<'_, T, F, K>;
    Wants::Key => [T] Index<'_, T>;
    Wants::Borrowing => [] World;
    W::WANTS => [W: Wrapper] Option<W>;
}

/// Where a type was written.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Role {
    Plain,
    Receiver,
    Target,
    /// The target of a `Near`.
    Neighbour,
    Payload,
}

/// A type as the user wrote it. Its subject is the type inside it, such as `T` in `Option<&T>`.
///
/// The macro finds the subject by spelling, so this only picks the words of an error that is certain.
#[allow(missing_docs)]
pub struct Written {
    pub role: Role,
    pub text: &'static str,
    pub wants: Wants,
    pub subject: &'static str,
    // These are of the subject.
    pub is_component: bool,
    pub is_resource: bool,
    pub is_relation: bool,
    pub is_event: bool,
    pub is_parameter: bool,
}

const fn starts_with(text: &str, start: &str) -> bool {
    each!(at, byte in start.as_bytes() => {
        if at >= text.len() || text.as_bytes()[at] != *byte {
            return false;
        }
    });
    true
}

/// The parameter of this crate that a type is spelt like, also behind a path or in an `Option`.
const fn own_namesake(text: &str) -> Option<&'static str> {
    const NAMES: [&str; 9] =
        ["Res", "ResMut", "Query", "Single", "Local", "Commands", "Entity", "On", "RemovedComponents"];
    let (mut text, mut at) = (if starts_with(text, "Option<") { text.split_at("Option<".len()).1 } else { text }, 0);
    while at < text.len() && !matches!(text.as_bytes()[at], b'<' | b'>') {
        at += 1;
        if text.as_bytes()[at - 1] == b':' {
            (text, at) = (text.split_at(at).1, 0);
        }
    }
    each!(name in NAMES => {
        if name.len() == at && starts_with(text, name) {
            return Some(*name);
        }
    });
    None
}

impl Written {
    /// An alias hides the subject.
    const fn is_alias(&self) -> bool {
        self.text.len() == self.subject.len() && !matches!(self.wants, Wants::Nothing | Wants::Borrowing)
    }

    pub(super) const fn subject(&self) -> &'static str {
        if self.is_alias() { "T" } else { self.subject }
    }

    pub(super) const fn borrow(&self) -> &'static str {
        match self.wants {
            Wants::Component { writes: true } | Wants::Resource { writes: true } => "&mut ",
            _ => "&",
        }
    }

    /// `name` asks for a `what`, and its subject is none.
    const fn missing_derive(&self, name: &'static str, what: &'static str, derive: &'static str) -> Problem {
        if self.is_alias() {
            return problem!(
                "`{0}` asks for {2}, but the type inside `{1}` is not one",
                "put `#[derive({3})]` on that type",
                name,
                self.text,
                what,
                derive
            );
        }
        problem!(
            "`{0}` asks for {2}, but `{1}` is not one",
            "put `#[derive({3})]` on `{1}`; if another crate defines it, wrap it in a struct of your own",
            name,
            self.subject,
            what,
            derive
        )
    }

    /// `None` if the error is the relation's.
    pub(super) const fn as_parameter(&self, name: &'static str, kind: Kind) -> Option<Problem> {
        Some(match (self.role, kind) {
            (Role::Payload, Kind::Pairs(_, None)) => return None,
            (Role::Payload, Kind::Pairs(relation, _)) => problem!(
                "`{0}` is marked `#[pair]`, so it is the payload of `{2}`, not `{1}`",
                "take `#[pair] {0}: &{2}` or `&mut {2}`; for a component of the target, write `#[target]`",
                name,
                self.text,
                relation
            ),
            (Role::Receiver, _) if self.is_component => problem!(
                "`self` is taken from the world's resources, but this type is a component",
                "take it as a parameter: `this: {0}Self`",
                self.borrow()
            ),
            (Role::Receiver, _) => problem!(
                "`self` is taken from the world's resources, but this type is not a resource",
                "put `#[derive(Resource)]` on the type"
            ),
            (Role::Neighbour, _) if self.is_component && matches!(self.wants, Wants::Component { writes: true }) => {
                problem!(
                    "`{0}` would write a neighbour, which a `Near` loop sees as a copy from the run's start",
                    "take `&{1}`. Each entity is a source too, and can write its own; to affect another, send it an event",
                    name,
                    self.subject
                )
            }
            (Role::Neighbour, _) if self.is_component && matches!(self.wants, Wants::Component { .. }) => problem!(
                "`{0}` is copied from each neighbour as the run starts, but `{1}` is not `Copy`",
                "put `#[derive(Clone, Copy)]` on `{1}`, or take `#[target] Entity` and look it up in a `Query<&{1}>`",
                name,
                self.subject
            ),
            (Role::Target, _) if self.is_relation => problem!(
                "`{0}` is marked `#[target]`, but `{1}` is a relation, not a component",
                "for the payload of this pair, write `#[pair] {0}: {2}{1}`",
                name,
                self.subject,
                self.borrow()
            ),
            (Role::Target | Role::Neighbour, _) if !self.could_be_target() => problem!(
                "`{0}` is marked `#[target]`, but `{1}` cannot be taken from a target",
                "remove `#[target]`, or take `&T`, `&mut T`, `Mut<T>`, an `Option` of those, `Has<T>` or `Entity`",
                name,
                self.text
            ),
            _ => self.as_plain_parameter(name, kind),
        })
    }

    /// Whether the advice for an unmarked parameter holds under `#[target]` too.
    const fn could_be_target(&self) -> bool {
        match self.wants {
            Wants::Nothing => self.is_component,
            Wants::Component { .. } => !self.is_component && !self.is_resource,
            _ => false,
        }
    }

    const fn as_plain_parameter(&self, name: &'static str, kind: Kind) -> Problem {
        let (text, subject) = (self.text, self.subject);
        match self.wants {
            Wants::ComponentToFilter | Wants::RelationToFilter | Wants::Filters => problem!(
                "`{1}` is a filter, not a parameter",
                "remove `{0}`, and put the filter in the attribute or in a `Query`: `#[system({1})]`",
                name,
                text
            ),
            Wants::PointToPair => problem!(
                "`{1}` is not a parameter",
                "write `#[for_each_pair({1}, within = 1.0)]` to visit all pairs, or take `Nearby<{2}>` to ask around any place",
                name,
                text,
                subject
            ),
            Wants::PointToFind => problem!(
                "`{0}` cannot be `{1}`",
                "take `Nearby<{2}>`, or `Nearby<{2}, F>` with a filter such as `With<T>`",
                name,
                text,
                subject
            ),
            Wants::Key if !self.is_component => self.missing_derive(name, "a component", "Component"),
            Wants::Key if !starts_with(text, "Option<") => problem!(
                "`{0}` finds entities by their `{1}`, which is not `Clone`, `Eq` and `Hash`",
                "put `#[derive(Clone, PartialEq, Eq, Hash)]` on `{1}`; in place of a float, keep a whole number",
                name,
                self.subject()
            ),
            Wants::Nothing
                if let Some(own) = own_namesake(text)
                    && !(self.is_parameter && starts_with(text, "Option<")) =>
            {
                problem!(
                    "`{0}` is the `{1}` of Bevy or another crate, and not that of `ecs`",
                    "write `ecs::{1}`, or keep `ecs::prelude::*` and Bevy's imports in different modules",
                    name,
                    own
                )
            }
            Wants::Borrowing => problem!(
                "`{0}` takes the world by value",
                "take `&World` or `&mut World`, in an `#[exclusive]` function",
                name
            ),
            Wants::Component { .. } if self.is_parameter => {
                problem!(
                    "`{0}` is a reference, but a system takes `{1}` by value",
                    "write `{0}: {1}`, with `mut` in front to change it",
                    name,
                    subject
                )
            }
            Wants::Nothing if self.is_component => problem!(
                "`{0}` takes the component `{1}` by value, but it stays in the world",
                "borrow it: `&{1}` to read, or `&mut {1}` to write",
                name,
                subject
            ),
            Wants::Nothing if self.is_resource => problem!(
                "`{0}` takes the resource `{1}` by value, but it stays in the world",
                "take `Res<{1}>` to read, or `ResMut<{1}>` to write",
                name,
                subject
            ),
            Wants::Component { writes } if self.is_resource && !self.is_component => problem!(
                "`{0}` asks for a component, but `{1}` is a resource",
                "take `{2}<{1}>`",
                name,
                subject,
                if writes { "ResMut" } else { "Res" }
            ),
            Wants::Resource { .. } if self.is_component && !self.is_resource => problem!(
                "`{0}` asks for a resource, but `{1}` is a component",
                "take `{2}{1}` for each entity's own, in a `#[system]`, or `Query<{2}{1}>` for all of them",
                name,
                subject,
                self.borrow()
            ),
            Wants::Nothing | Wants::Component { .. } | Wants::Resource { .. } if self.is_only_relation() => {
                if let Kind::Pairs(..) = kind {
                    problem!(
                        "`{0}` asks for the relation `{1}`, which belongs to a pair",
                        "mark this pair's payload: `#[pair] {0}: {2}{1}`; for other pairs, take `PairReader<{1}>`",
                        name,
                        subject,
                        self.borrow()
                    )
                } else {
                    problem!(
                        "`{0}` asks for the relation `{1}`, which belongs to a pair",
                        "take `PairReader<{1}>`, or write `#[for_each_pair({1})]` and take `#[pair] {0}: {2}{1}`",
                        name,
                        subject,
                        self.borrow()
                    )
                }
            }
            Wants::Nothing | Wants::Component { .. } | Wants::Resource { .. } if self.is_only_event() => problem!(
                "`{0}` asks for the event `{1}`, which comes through a reader",
                "take `EventReader<{1}>` to receive it, or `EventWriter<{1}>` to send it",
                name,
                subject
            ),
            Wants::Component { .. } if !self.is_component => self.missing_derive(name, "a component", "Component"),
            Wants::Resource { .. } | Wants::MergingResource if !self.is_resource => {
                self.missing_derive(name, "a resource", "Resource")
            }
            Wants::TargetedEvent if self.is_event => problem!(
                "`{0}` is called on the target of each `{1}`, but that event names none",
                "put `#[target]` on the `Entity` field of `{1}`, and take the `On` outside any `Option`; or take `EventReader<{1}>`",
                name,
                subject
            ),
            Wants::Event | Wants::TargetedEvent if !self.is_event => self.missing_derive(name, "an event", "Event"),
            Wants::Relation | Wants::ClonedRelation if !self.is_relation => {
                self.missing_derive(name, "a relation", "Relation")
            }
            _ => self.as_unmet_bound(name),
        }
    }

    const fn is_only_relation(&self) -> bool {
        self.is_relation && !self.is_component && !self.is_resource
    }

    const fn is_only_event(&self) -> bool {
        self.is_event && !self.is_component && !self.is_resource
    }

    const fn as_unmet_bound(&self, name: &'static str) -> Problem {
        let (text, subject) = (self.text, self.subject());
        match (self.wants, text.as_bytes()) {
            (Wants::Nothing, _) if self.is_parameter => Self::never_absent(name, text),
            (Wants::Nothing, _) => problem!(
                "`{0}` cannot be a plain `{1}`: a system takes only what the world holds",
                "keep the value in a resource and take `Res<R>`, or in a component and take `&T`;\n      \
                 for the time step, take `time: Res<Time>` and call `time.dt()`",
                name,
                text
            ),
            (Wants::Component { .. } | Wants::Resource { .. } | Wants::Event | Wants::Relation | Wants::Key, _)
            | (_, [b'O', b'p', b't', b'i', b'o', b'n', b'<', ..]) => Self::never_absent(name, text),
            (Wants::MergingResource, _) => problem!(
                "`{0}` reduces into `{1}`, which does not implement `Merge`",
                "derive `Default`, and write `impl Merge for {1} { fn merge(&mut self, other: Self) { .. } }`",
                name,
                subject
            ),
            (Wants::ClonedRelation, _) => problem!(
                "`{0}` keeps a copy of each removed payload, but `{1}` is not `Clone`",
                "put `#[derive(Clone)]` on `{1}`",
                name,
                subject
            ),
            (Wants::LocalState, _) => problem!(
                "`{0}` is a `Local`, so `{1}` must be `Default` and `Send`",
                "derive `Default` or take `Local<Option<{1}>>`, and use `Arc` in place of `Rc`",
                name,
                subject
            ),
            _ => problem!(
                "`{0}` is kept for each thread, so `{1}` must be `Send` and `Sync`",
                "use `Arc` in place of `Rc`, and plain values in place of `Cell` and `RefCell`",
                name,
                subject
            ),
        }
    }

    const fn never_absent(name: &'static str, text: &'static str) -> Problem {
        problem!(
            "`{0}` cannot be `{1}`",
            "only `&T`, `&mut T`, `Mut<T>`, `Ref<T>`, slices, `Res` and `ResMut` may be in an `Option`; take anything else as it is",
            name,
            text
        )
    }

    const fn as_point(&self) -> Problem {
        problem!(
            "`{0}` does not say where its entity is",
            "derive `Component`, `Clone` and `Copy`, and write\n      \
             `impl ecs::Point for {0} { type Coords = [f32; 2]; fn coords(&self) -> [f32; 2] { .. } }`",
            self.subject()
        )
    }

    /// It stands before a `within`.
    pub(super) const fn as_near(&self) -> Problem {
        match self.wants {
            Wants::PointToPair => self.as_point(),
            _ if self.is_relation => {
                problem!("`{0}` is a relation, whose pairs have no radius", "remove `within`", self.text)
            }
            _ => problem!("`within` needs `Near`, not `{0}`", "write `Near<{0}>`, and `use ecs::Near`", self.text),
        }
    }

    pub(super) const fn as_relation(&self) -> Problem {
        match self.wants {
            Wants::PointToPair => {
                problem!("`{0}` needs a radius", "add it, as in `#[for_each_pair({0}, within = 1.0)]`", self.text)
            }
            Wants::ComponentToFilter | Wants::RelationToFilter | Wants::Filters => problem!(
                "`{0}` is a filter, but the relation comes first",
                "name it, as in `#[for_each_pair(ChildOf, {0})]`",
                self.text
            ),
            _ if self.is_component => problem!(
                "`{0}` is a component, not a relation",
                "name a type that has `#[derive(Relation)]`, or write `#[system]` to visit the entities that have `{0}`",
                self.text
            ),
            _ => problem!("`{0}` is not a relation", "put `#[derive(Relation)]` on `{0}`", self.text),
        }
    }

    /// `leaves` are the filter itself, or those inside its `Or`, `Not` and tuples.
    pub(super) const fn as_filter(name: &'static str, leaves: &[Self]) -> Problem {
        each!(leaf in leaves => {
            let (text, subject) = (leaf.text, leaf.subject);
            return match leaf.wants {
                Wants::ComponentToFilter if leaf.is_component => continue,
                Wants::RelationToFilter if leaf.is_relation => continue,
                // Another leaf may be at fault.
                _ if leaves.len() > 1 && leaf.is_alias() => continue,
                Wants::ComponentToFilter if leaf.is_relation => problem!(
                    "`{0}` asks for a component, but `{1}` is a relation",
                    "filter by `SourceOf<{1}>` or `TargetOf<{1}>`, inside `Not<..>` for the opposite",
                    text,
                    subject
                ),
                Wants::ComponentToFilter if leaf.is_resource => problem!(
                    "`{0}` asks for a component, but `{1}` is a resource",
                    "to run only at times, give `run_if` an `#[exclusive]` function that takes `Res<{1}>` and returns `bool`",
                    text,
                    subject
                ),
                Wants::ComponentToFilter => leaf.missing_derive(text, "a component", "Component"),
                Wants::RelationToFilter => leaf.missing_derive(text, "a relation", "Relation"),
                Wants::Nothing | Wants::Component { .. } if leaf.is_component => problem!(
                    "`{0}` is not a filter",
                    "write `With<{1}>` for the entities that have it, or `Without<{1}>` for the others",
                    text,
                    subject
                ),
                Wants::Nothing if leaf.is_relation => problem!(
                    "`{0}` is a relation, not a filter",
                    "filter by `SourceOf<{0}>` or `TargetOf<{0}>`, or visit its pairs with `#[for_each_pair({0})]`",
                    text
                ),
                _ => return Self::no_filter(text),
            };
        });
        Self::no_filter(name)
    }

    const fn no_filter(text: &'static str) -> Problem {
        problem!(
            "`{0}` is not a filter",
            "filters are `With<T>`, `Without<T>`, `Added<T>` and `Changed<T>` of a component,\n      \
             `SourceOf<R>` and `TargetOf<R>` of a relation, `Not<F>`, and `Or<(F, G)>` of a tuple",
            text
        )
    }
}
