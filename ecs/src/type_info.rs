//! Names and identities of types, for compile-time checks and for messages.

use std::any::{TypeId, type_name};
use std::fmt;

/// Tells types apart at compile time, where `TypeId`s cannot be compared.
///
/// It serves diagnostics only: a schedule checks every access again by `TypeId`.
#[derive(Clone, Copy)]
pub struct TypeKey {
    /// 0 if unknown, as for a generic type.
    pub hash: u64,
    /// The type's name as its definition spells it.
    pub name: &'static str,
}

impl TypeKey {
    /// The key of a type that only its `TypeId` identifies.
    pub const UNKNOWN: Self = Self { hash: 0, name: "" };

    /// The key of the type `name`, defined at `place`.
    pub const fn new(name: &'static str, place: &str) -> Self {
        // FNV-1a.
        let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while at < place.len() {
            hash = (hash ^ place.as_bytes()[at] as u64).wrapping_mul(0x100_0000_01b3);
            at += 1;
        }
        Self { hash: hash | 1, name }
    }
}

/// A type, as both the compile-time and the run-time checks know it.
#[derive(Clone, Copy)]
pub struct TypeInfo {
    pub(crate) id: TypeId,
    pub(crate) name: fn() -> &'static str,
    /// Its compile-time identity.
    pub key: TypeKey,
    /// Of a component.
    pub(crate) is_sparse: bool,
}

impl TypeInfo {
    pub(crate) const fn of<T: 'static>(key: TypeKey) -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>, key, is_sparse: false }
    }

    pub(crate) fn short_name(&self) -> ShortName<'static> {
        ShortName((self.name)())
    }
}

/// Shows a path without its modules: `game::Cull<game::Enemy>::run` as `Cull<Enemy>::run`.
#[derive(Clone, Copy)]
pub(crate) struct ShortName<'a>(pub(crate) &'a str);

impl fmt::Display for ShortName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for path in self.0.split_inclusive(['<', '>', ',', ' ', '(', ')', '[', ']', ';', '&']) {
            let mut rest = path;
            while let Some((module, tail)) = rest.split_once("::")
                && module.starts_with(|first: char| !first.is_uppercase())
            {
                rest = tail;
            }
            f.write_str(rest)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::ShortName;

    #[test]
    fn short_names_keep_types_and_drop_modules() {
        for (long, short) in [
            ("game::advance", "advance"),
            ("game::main::{{closure}}::cull<game::ai::Enemy>", "cull<Enemy>"),
            ("game::Physics<f32>::step", "Physics<f32>::step"),
            ("game::Physics::step", "Physics::step"),
            ("(a::A, [b::B; 2])", "(A, [B; 2])"),
        ] {
            assert_eq!(ShortName(long).to_string(), short);
        }
    }
}
