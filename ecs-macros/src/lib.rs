//! The macros of the `ecs` crate, which re-exports them. Depend on that crate, not on this one.

mod columns;
mod derive;
mod errors;
mod lints;
mod options;
mod require;
mod spelling;
mod system;
mod system_param;
mod tokens;

use proc_macro::TokenStream;
use system::Kind;

/// Makes a system that calls the function once for each matching entity.
///
/// | Argument | Meaning |
/// |---|---|
/// | filter types | Only entities that pass all of them. |
/// | `parallel` | An error if the loop cannot be spread over threads. |
/// | `serial` | Never spread the loop over threads. |
/// | `per_chunk` | One call for up to 256 entities, with `&[T]` and `&mut [T]`. |
/// | `scalar` | The body is not meant to vectorise: compile one plain loop, which `cargo ecs` does not report. |
/// | `crate = path` | Where `ecs` is, if it was renamed. |
#[proc_macro_attribute]
pub fn system(arguments: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(Kind::Rows, arguments.into(), item.into()).into()
}

/// Makes a system that calls the function once for each pair of a relation.
///
/// Unmarked parameters are of the source, `#[target]` ones of the target, and `#[pair]` is the payload.
///
/// | Argument | Meaning |
/// |---|---|
/// | the relation | It comes first. |
/// | filter types | Only sources that pass all of them. |
/// | `target(filters)` | Only targets that pass all of them. |
/// | `parallel` | An error if the loop cannot be spread over threads. |
/// | `serial` | Never spread the loop over threads. |
/// | `parents_first` | Visit each source after its targets. The relation must be acyclic. |
/// | `scalar` | The body is not meant to vectorise, so `cargo ecs` does not report it. |
/// | `crate = path` | Where `ecs` is, if it was renamed. |
#[proc_macro_attribute]
pub fn for_each_pair(arguments: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(Kind::Pairs, arguments.into(), item.into()).into()
}

/// Makes a system that calls the function once per tick, with services or the world.
///
/// It may return `Result<(), E>`, or `bool` to be a run condition. Its one argument is `crate = path`.
#[proc_macro_attribute]
pub fn exclusive(arguments: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(Kind::Service, arguments.into(), item.into()).into()
}

/// Lets entities have this type.
///
/// | In `#[component(..)]` | Meaning |
/// |---|---|
/// | `split` | Keep a column for each 4-byte word, so that a loop loads only what it touches. The type must be `Copy`. |
/// | `crate = path` | Where `ecs` is, if it was renamed. |
///
/// `#[require(Velocity, Health = Health(10))]` names components that are inserted with it where they are missing:
/// the default of each, or the given value.
#[proc_macro_derive(Component, attributes(component, require))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::component).into()
}

/// Lets a world hold one value of this type. `#[resource(crate = path)]` says where a renamed `ecs` is.
#[proc_macro_derive(Resource, attributes(resource))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::resource).into()
}

/// Lets systems send this type. `#[event(crate = path)]` says where a renamed `ecs` is.
#[proc_macro_derive(Event, attributes(event, target))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::event).into()
}

/// Makes this type the payload of a kind of pair.
///
/// | In `#[relation(...)]` | Meaning |
/// |---|---|
/// | `exclusive` | One target per source; a new one replaces it. |
/// | `acyclic` | A cycle is refused. |
/// | `reflexive` | A self-pair is allowed. |
/// | `on_target_despawn = release` | The default: the pair goes. |
/// | `on_target_despawn = cascade` | The source dies with any of its targets. |
/// | `on_target_despawn = keep` | The pair stays under the dead id. |
/// | `crate = path` | Where `ecs` is, if it was renamed. |
#[proc_macro_derive(Relation, attributes(relation))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::relation).into()
}

/// Makes a struct of components and bundles a bundle. `#[bundle(crate = path)]` says where a renamed `ecs` is.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::bundle).into()
}

/// Makes a struct of services, with one lifetime, one parameter. `#[system_param(crate = path)]` says where a
/// renamed `ecs` is.
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), system_param::derive).into()
}

/// Makes a unit struct, or each variant of an enum, a name for a group of systems.
/// `#[system_set(crate = path)]` says where a renamed `ecs` is.
#[proc_macro_derive(SystemSet, attributes(system_set))]
pub fn derive_system_set(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), derive::system_set).into()
}

/// Shows a struct's fields to the scripts of `ecs-script`, which re-exports this derive.
///
/// `#[columns(skip)]` hides a field. `#[columns(crate = path)]` says where a renamed `ecs-script` is.
#[proc_macro_derive(Columns, attributes(columns))]
pub fn derive_columns(input: TokenStream) -> TokenStream {
    lints::derive(input.into(), columns::derive).into()
}
