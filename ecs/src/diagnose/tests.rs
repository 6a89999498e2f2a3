//! The compile errors against what `build` refuses, on random signatures.

use super::{alias, scope, shape, written};
use crate::rules::access::{Access, Keys, Terms};
use crate::rules::signature::{Kind, Part, RelationFacts, Signature};
use crate::rules::term::Term;
use crate::type_info::{TypeInfo, TypeKey};
use fastrand::Rng;

/// The first two have keys. The others stand for generic types.
const TYPES: [TypeInfo; 4] = [
    TypeInfo::of::<u8>(TypeKey::new("A", "A")),
    TypeInfo::of::<u16>(TypeKey::new("B", "B")),
    TypeInfo::of::<u32>(TypeKey::UNKNOWN),
    TypeInfo::of::<u64>(TypeKey::UNKNOWN),
];

const WRITTEN: written::Written = written::Written {
    role: written::Role::Plain,
    text: "",
    wants: written::Wants::Nothing,
    subject: "",
    is_component: false,
    is_resource: false,
    is_relation: false,
    is_event: false,
    is_parameter: false,
};

/// Terms are `'static`, so they live until the test ends.
struct Generator {
    rng: Rng,
    types: usize,
}

impl Generator {
    fn item(&mut self) -> TypeInfo {
        TYPES[self.rng.usize(..self.types)]
    }

    fn one(&mut self, make: fn(&mut Self) -> Term) -> &'static Term {
        Box::leak(Box::new(make(self)))
    }

    fn some(&mut self, most: usize, make: fn(&mut Self) -> Term) -> &'static [Term] {
        (0..self.rng.usize(..=most)).map(|_| make(self)).collect::<Vec<_>>().leak()
    }

    fn data(&mut self) -> Term {
        match self.rng.u8(..9) {
            0..3 => Term::Read(self.item()),
            3..6 => Term::Write(self.item()),
            6 => Term::Optional(self.one(|this| Term::Write(this.item()))),
            7 => Term::Has(self.item()),
            _ => Term::Entity,
        }
    }

    fn filter(&mut self) -> Term {
        match self.rng.u8(..12) {
            0..3 => Term::With(self.item()),
            3..7 => Term::Not(self.one(|this| Term::With(this.item()))),
            7 => Term::Watch(self.item()),
            8 => Term::Related(self.item()),
            9 => Term::Not(self.one(Self::filter)),
            10 => Term::Any(self.some(2, Self::filter)),
            _ => Term::All(self.some(2, Self::filter)),
        }
    }

    fn service(&mut self) -> Term {
        match self.rng.u8(..20) {
            0..8 => Term::Query {
                data: self.one(|this| Term::All(this.some(2, Self::data))),
                filter: self.one(|this| Term::All(this.some(2, Self::filter))),
            },
            8 => Term::ReadResource(self.item()),
            9 => Term::WriteResource(self.item()),
            10 => Term::Optional(self.one(|this| Term::WriteResource(this.item()))),
            11 => Term::Reduce(self.item()),
            12 => Term::PerWorker(self.item()),
            13 => Term::ReadPairs(self.item()),
            14 => [Term::ReadEvents, Term::WriteEvents, Term::Removals][self.rng.usize(..3)](self.item()),
            15 => Term::Local,
            16 => Term::Commands,
            17 => Term::Threads,
            18 => Term::ReadWorld,
            _ => Term::WriteWorld,
        }
    }

    /// Mostly of the kinds that the function allows.
    fn parameter(&mut self, kind: Kind) -> Term {
        match (self.rng.u8(..20), kind) {
            (0, _) | (2..12, Kind::Rows) | (2..7, Kind::Pairs(..)) => self.data(),
            (1, _) | (2..12, Kind::Chunks) => {
                let copied_bytes = [0, 0, 300][self.rng.usize(..3)];
                Term::Slice(self.one(|this| [Term::Read, Term::Write][this.rng.usize(..2)](this.item())), copied_bytes)
            }
            (7..13, Kind::Pairs(..)) => Term::Target(self.one(Self::data)),
            (13, Kind::Pairs(..)) => [Term::ReadPairs, Term::WritePairs][self.rng.usize(..2)](self.item()),
            _ => self.service(),
        }
    }
}

fn parts(terms: &'static [Term]) -> Vec<Part> {
    terms.iter().map(|term| Part("_", Some(term))).collect()
}

/// Whether an entity with these components can pass, and whether it can fail.
fn outcomes(term: &Term, present: u8) -> (bool, bool) {
    let has = |info: &TypeInfo| (0..4).any(|at| TYPES[at].id == info.id && present >> at & 1 == 1);
    let each = |terms: &'static [Term]| terms.iter().map(move |term| outcomes(term, present));
    match term {
        Term::With(info) | Term::Read(info) | Term::Write(info) => (has(info), !has(info)),
        Term::Watch(info) => (has(info), true),
        Term::Slice(term, _) => outcomes(term, present),
        Term::Not(term) => (outcomes(term, present).1, outcomes(term, present).0),
        Term::All(terms) => (each(terms).all(|(passes, _)| passes), each(terms).any(|(_, fails)| fails)),
        Term::Any(terms) => (each(terms).any(|(passes, _)| passes), each(terms).all(|(_, fails)| fails)),
        _ => (true, true),
    }
}

fn can_match(a: &Term, b: &Term) -> bool {
    (0..16).any(|present| outcomes(a, present).0 && outcomes(b, present).0)
}

#[test]
fn they_refuse_only_what_build_refuses_and_all_of_it_if_no_type_is_generic() {
    let mut generator = Generator { rng: Rng::with_seed(5), types: 0 };
    let (mut refusals, mut serial_loops, mut empty_loops) = (0, 0, 0);
    for case in 0..20_000 {
        let all_have_keys = case % 2 == 0;
        generator.types = if all_have_keys { 2 } else { 4 };
        let self_pairs = generator.rng.bool();
        let (kind, most_filters) = match generator.rng.u8(..6) {
            0 => (Kind::Rows, [2, 0]),
            1 => (Kind::Chunks, [2, 0]),
            2 => (Kind::Service { is_condition: false }, [0, 0]),
            3 => (Kind::Service { is_condition: true }, [0, 0]),
            _ => {
                let facts = RelationFacts { acyclic: false, self_pairs, is_near: false, parents_first: false };
                (Kind::Pairs("R", Some(facts)), [2, 1])
            }
        };
        let terms = &*(0..generator.rng.usize(1..4)).map(|_| generator.parameter(kind)).collect::<Vec<_>>().leak();
        let [filters, target_filters] = most_filters.map(|most| generator.some(most, Generator::filter));
        let [parameters, filter_parts, target_parts] = [terms, filters, target_filters].map(parts);
        let signature =
            Signature { kind, parameters: &parameters, filters: &filter_parts, target_filters: &target_parts };

        // `build` accepts what matches nothing, so trying every entity is the judge of that.
        let mut is_empty = false;
        for term in terms {
            if let Term::Query { data, filter } = term
                && scope::empty_query("_", term).is_some()
            {
                assert!(!can_match(data, filter), "case {case}");
                is_empty = true;
            }
        }
        if (0..filters.len()).any(|at| scope::empty_loop(&signature, at, false).is_some()) {
            assert!(!can_match(&Term::All(terms), &Term::All(filters)), "case {case}");
            empty_loops += 1;
        }
        if is_empty {
            continue;
        }

        let [parameters, filter, target_filter] =
            [Term::List(terms), Term::All(filters), Term::All(target_filters)].map(|term| &*Box::leak(Box::new(term)));
        let access = Access::new(&[], Terms { kind, parameters, filter, target_filter }, &mut Keys::default());
        let misfits = |terms: &[Term], of_target| {
            terms.iter().any(|term| shape::misfit_filter(kind, "_", term, of_target).is_some())
        };
        let is_refused = (0..terms.len()).any(|at| signature.parameter_problem(at, &WRITTEN).is_some())
            || misfits(filters, false)
            || misfits(target_filters, true);
        let agree = |early: bool, late: bool| {
            assert!(if all_have_keys { early == late } else { late || !early }, "case {case}")
        };
        agree(is_refused, access.is_err());
        refusals += usize::from(is_refused);
        if let Ok(access) = access
            && !matches!(kind, Kind::Service { .. })
        {
            let is_serial = alias::serial_reason(&signature).is_some();
            agree(is_serial, access.serial_because.is_some());
            serial_loops += usize::from(is_serial);
        }
    }
    assert!((2_000..18_000).contains(&refusals) && serial_loops > 500 && empty_loops > 500, "the cases are lopsided");
}
