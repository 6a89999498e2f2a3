//! The rules at run time, where every type has an exact key.

use super::alias::{Serial, alias, reads_other_sources, serial};
use super::signature::{Kind, Part, Signature};
use super::term::{Term, Trait};
use super::uses::{Mode, OWN_ROW, ROOM, Space, Use, Uses};
use crate::type_info::TypeInfo;
use std::any::TypeId;
use std::collections::BTreeMap;

/// Numbers types, for the systems that will be compared with each other.
#[derive(Default)]
pub(crate) struct Keys(BTreeMap<TypeId, u64>);

impl Keys {
    pub(super) fn uses(&mut self, signature: &Signature) -> Vec<Use> {
        let mut uses = vec![Use::BLANK; Uses::of(signature, &mut []).len()];
        Uses::of(signature, &mut uses);
        for usage in &mut uses {
            let next = self.0.len() as u64 + 1;
            usage.item.key.hash = *self.0.entry(usage.item.id).or_insert(next);
        }
        uses
    }
}

/// What the macros and the parameter types tell of a system.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) kind: Kind,
    pub(crate) parameters: &'static Term,
    pub(crate) filter: &'static Term,
    pub(crate) target_filter: &'static Term,
}

impl Terms {
    /// Whether a pair surely reads what another writes. `Access` may find more.
    pub(crate) const fn surely_reads_other_sources(self) -> bool {
        let (mut room, parameters) = (ROOM, &[Part("", Some(self.parameters))]);
        let (filters, target_filters) = (&[Part("", Some(self.filter))], &[Part("", Some(self.target_filter))]);
        let uses = Uses::of(&Signature { kind: self.kind, parameters, filters, target_filters }, &mut room);
        reads_other_sources(self.kind, uses.list()).is_some()
    }
}

/// The uses of a system that breaks no rule.
pub(crate) struct Access {
    parameters: &'static Term,
    pub(super) uses: Vec<Use>,
    /// Whether it takes `&World` or `&mut World`. Packing asks this of every two neighbours.
    pub(super) takes_world: bool,
    /// Why its loop cannot be spread over threads, if it cannot.
    pub(crate) serial_because: Option<String>,
    /// Whether a pair may read what another writes.
    pub(crate) reads_other_sources: bool,
}

impl Access {
    /// The error says what makes the system unsound or meaningless.
    pub(crate) fn new(names: &[&'static str], terms: Terms, keys: &mut Keys) -> Result<Self, String> {
        let mut flat = Vec::new();
        terms.parameters.flatten(&mut flat);
        let names = names.iter().copied().chain(std::iter::repeat("_"));
        let parts: Vec<Part> = names.zip(flat).map(|(name, term)| Part(name, Some(term))).collect();
        let (filters, target_filters) = (&[Part("", Some(terms.filter))], &[Part("", Some(terms.target_filter))]);
        let signature = Signature { kind: terms.kind, parameters: &parts, filters, target_filters };
        check_shape(&signature, terms)?;

        let uses = keys.uses(&signature);
        if let Some((a, b)) = (0..parts.len()).find_map(|part| alias(terms.kind, &uses, part)) {
            let item = if a.space == Space::World { b } else { a }.item.short_name();
            let (first, second) = (parts[a.part].0, parts[b.part].0);
            return Err(if first == second {
                format!("`{first}` borrows `{item}` twice, and writes it")
            } else {
                format!("`{first}` and `{second}` can both reach the same `{item}`, and one writes it")
            });
        }
        let serial_because = serial(&signature, &uses).map(|serial| match serial {
            Serial::Parameter { at, what, .. } => format!("`{}` is {what}", parts[at].0),
            Serial::ReadsOtherSources { read, write } => {
                let (reader, writer) = (parts[read.part].0, parts[write.part].0);
                format!("`{reader}` reads the `{}` that `{writer}` writes", read.item.short_name())
            }
        });
        let reads_other_sources = reads_other_sources(terms.kind, &uses).is_some();
        let takes_world = terms.parameters.has(Trait::World);
        Ok(Self { parameters: terms.parameters, uses, takes_world, serial_because, reads_other_sources })
    }

    pub(crate) fn names(&self, id: TypeId) -> bool {
        self.uses.iter().any(|usage| usage.item.id == id)
    }

    pub(crate) fn writes(&self, id: TypeId) -> bool {
        self.borrows().any(|usage| usage.item.id == id && !matches!(usage.mode, Mode::Read | Mode::Sample))
    }

    /// Whether a parameter has the trait.
    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.parameters.has(wanted)
    }

    /// The components that every visited entity has.
    pub(crate) fn required(&self) -> impl Iterator<Item = TypeInfo> {
        self.uses.iter().filter(|usage| usage.mode == Mode::Has && usage.scope == OWN_ROW).map(|usage| usage.item)
    }

    /// What the function borrows from the visited entity.
    pub(crate) fn own_columns(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|usage| usage.is_component() && usage.scope == OWN_ROW)
    }

    pub(super) fn borrows(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|usage| usage.space != Space::Presence)
    }

    /// The names of the types that it only reads, and of those that it writes.
    pub(crate) fn reads_and_writes(&self) -> (Vec<String>, Vec<String>) {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        writes.extend(self.has(Trait::MutableWorld).then(|| "World".to_owned()));
        for usage in self.borrows() {
            let list = if matches!(usage.mode, Mode::Read | Mode::Sample) { &mut reads } else { &mut writes };
            let name = usage.item.short_name().to_string();
            if !list.contains(&name) {
                list.push(name);
            }
        }
        reads.retain(|name| !writes.contains(name));
        (reads, writes)
    }
}

fn check_shape(signature: &Signature, terms: Terms) -> Result<(), String> {
    for (at, &Part(name, term)) in signature.parameters.iter().enumerate() {
        let problem = match term.and_then(|term| terms.kind.misfit(term)) {
            Some(Trait::World) => "borrows the world, as only `#[exclusive]` may",
            Some(Trait::OfEntity) => "belongs to an entity, but `#[exclusive]` visits none",
            Some(Trait::Targeted) => "is an `On`, which needs a `#[system]` without `per_chunk`",
            Some(Trait::Sparse) => "is sparse, so `per_chunk` has no slice of it",
            None if signature.other_on(at).is_some() => "is a second `On`",
            Some(Trait::Slice) => "is a slice, which needs `per_chunk`",
            Some(Trait::Row | Trait::Random) => "is one row, but `per_chunk` passes slices",
            Some(_) => "writes, which a condition may not",
            None if signature.world_beside(at).is_some() => "is beside `&mut World`, which allows only `Local`",
            None if signature.overflows_stack(at) => "takes the split values that `per_chunk` copies past 512 bytes",
            None => continue,
        };
        return Err(format!("`{name}` {problem}"));
    }
    match terms.kind.misfit_filter(terms.filter, false).or(terms.kind.misfit_filter(terms.target_filter, true)) {
        Some(Trait::PerRowFilter) => Err("`per_chunk` cannot have a filter that works per row".into()),
        Some(_) => Err("a target cannot be filtered by `Added` or `Changed`".into()),
        None => Ok(()),
    }
}
