//! One version of a script: its text, and its header resolved against the catalog.

use super::header::{Header, Names};
use crate::builtin::transform::holds_position;
use crate::call::signature::{ColumnSpec, EntryPoints, Signature, has_target};
use crate::columns::catalog::Catalog;
use crate::columns::copy::{Column, Ids};
use crate::columns::exposed::Exposed;
use crate::columns::scalar::ScalarRules;
use crate::columns::shape::Shape;
use crate::columns::terms::Terms;
use crate::host::others::OthersQuery;
use crate::source::Source;
use crate::world::state_columns::StateColumns;
use ecs::{ComponentType, ScalarType};
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Program {
    pub source: Source,
    pub header: Header,
    pub entry_points: EntryPoints,
    /// From a `math.randomseed` of the top level. It takes the place of the scene's seed and the path.
    pub own_seed: Option<u64>,
    pub signature: Signature,
    /// The first of the signature's columns. The rest are those of `state`.
    pub columns: Vec<Arc<dyn Column>>,
    pub state: StateColumns,
    /// The components of `read` and `read_optional`, each with its stretch of the columns.
    pub reads: Vec<(Exposed, Range<usize>)>,
    pub terms: Terms,
    /// In the order of the header's `others`.
    pub others: Vec<Arc<OthersQuery>>,
    pub events: Vec<ComponentType>,
}

impl Program {
    pub fn new(
        mut source: Source,
        header: Header,
        entry_points: EntryPoints,
        own_seed: Option<u64>,
        catalog: &Catalog,
    ) -> Result<Self, String> {
        let [read, write, optional, without] = resolve(&header.query, catalog)?;
        refuse_shared_writes(&write)?;
        write.iter().try_for_each(Exposed::check_writable)?;
        // Ids, texts and shared tables are dear to copy, so only a script that may ask for them gets them.
        let (text, modules) = (source.text.clone(), Arc::clone(&source.modules));
        let may_use = |key: &str| has_key(&text, key) || modules.any(|text| has_key(text, key));
        let has_ids = may_use("entity");
        let events: Vec<_> = header.events.iter().map(|name| catalog.event(name)).collect::<Result<_, _>>()?;

        let mut layout = Layout::new(&may_use);
        let mut shape = vec![
            ("read".to_owned(), layout.add_all(&read, false, false)),
            ("write".to_owned(), layout.add_all(&write, true, false)),
            ("read_optional".to_owned(), layout.add_all(&optional, false, true)),
        ];
        shape.extend(has_ids.then(|| layout.add_ids()));
        shape.push(("state".to_owned(), layout.add_state(&header.state)));
        let signature = Signature {
            columns: layout.specs,
            shape: Shape::Fields(shape),
            optional: header.query.read_optional.clone(),
            targeted: events.iter().filter(|event| has_target(**event)).map(|event| event.name().to_owned()).collect(),
            has_shared: text.contains("shared") || modules.any(|text| text.contains("shared")),
            buffers: header.buffers,
        };

        source.checks_buffers = header.buffers && signature.writable().any(|(_, spec)| spec.scalar.limits().is_some());

        let other = |(name, names): &(String, Names)| {
            let [read, _, _, without] = resolve(names, catalog)?;
            let mut layout = Layout::new(&may_use);
            let mut shape = vec![("read".to_owned(), layout.add_all(&read, false, false))];
            shape.extend(has_ids.then(|| layout.add_ids()));
            let terms = Terms { required: read, optional: Vec::new(), without };
            Ok(Arc::new(OthersQuery {
                name: name.clone(),
                terms,
                shape: Shape::Fields(shape),
                columns: layout.columns,
            }))
        };
        Ok(Self {
            others: header.others.iter().map(other).collect::<Result<_, String>>()?,
            events,
            state: StateColumns { script: (source.path.clone(), source.lang), fields: header.state.clone() },
            terms: Terms { required: [read, write].concat(), optional, without },
            columns: layout.columns,
            reads: layout.reads,
            entry_points,
            own_seed,
            source,
            header,
            signature,
        })
    }

    /// The components of `write`.
    pub fn writes(&self) -> &[Exposed] {
        &self.terms.required[self.header.query.read.len()..]
    }

    /// Whether it lets native motion move its entities, as far as it is up to this script.
    pub fn allows_native_motion(&self) -> bool {
        self.header.native_motion.unwrap_or_else(|| !self.writes().iter().any(holds_position))
    }

    /// Whether a declared type that it names is no longer in the catalog, as after a scene has declared it anew.
    pub fn names_replaced_type(&self, catalog: &Catalog) -> bool {
        let terms = self.terms.all().chain(self.others.iter().flat_map(|others| others.terms.all()));
        let components = terms.map(|term| term.component).filter(|component| component.is_declared());
        components.chain(self.events.iter().copied()).any(|named| catalog.declared().all(|current| current != named))
    }
}

/// Whether a word stands where a key can: after a dot, in quotes, or in a pattern. Prose seldom has it there.
fn has_key(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(at, _)| {
        text[..at].trim_end_matches([' ', '\t']).ends_with(['.', '"', '\'', '`', '[', '{', ',', '/', '\n'])
    })
}

/// The components of `read`, `write`, `read_optional` and `without`.
fn resolve(names: &Names, catalog: &Catalog) -> Result<[Vec<Exposed>; 4], String> {
    let find = |names| catalog.find_all(names);
    Ok([find(&names.read)?, find(&names.write)?, find(&names.read_optional)?, find(&names.without)?])
}

/// Numbers the columns of a query, component by component.
struct Layout<'a> {
    /// Whether the script spells a key out.
    may_use: &'a dyn Fn(&str) -> bool,
    specs: Vec<ColumnSpec>,
    columns: Vec<Arc<dyn Column>>,
    reads: Vec<(Exposed, Range<usize>)>,
}

impl<'a> Layout<'a> {
    fn new(may_use: &'a dyn Fn(&str) -> bool) -> Self {
        Self { may_use, specs: Vec::new(), columns: Vec::new(), reads: Vec::new() }
    }

    fn push(&mut self, column: Arc<dyn Column>, writable: bool, optional: Option<usize>) {
        self.specs.push(ColumnSpec { scalar: column.scalar(), writable, optional });
        self.columns.push(column);
    }

    fn add(&mut self, exposed: &Exposed, writable: bool, optional: Option<usize>) -> Shape {
        let start = self.columns.len();
        let shape = exposed.shape.renumbered(&mut |leaf, name| {
            let column = exposed.column(leaf);
            (column.scalar() != ScalarType::Text || name.is_none_or(self.may_use)).then(|| {
                self.push(column, writable, optional);
                self.columns.len() - 1
            })
        });
        self.reads.extend((!writable).then(|| (exposed.clone(), start..self.columns.len())));
        shape
    }

    fn add_all(&mut self, components: &[Exposed], writable: bool, is_optional: bool) -> Shape {
        let entry = |(index, exposed): (usize, &Exposed)| {
            (exposed.name.clone(), self.add(exposed, writable, is_optional.then_some(index)))
        };
        Shape::Fields(components.iter().enumerate().map(entry).collect())
    }

    /// These come after all others.
    fn add_state(&mut self, fields: &[(String, f32)]) -> Shape {
        Shape::flat(fields.iter().map(|(name, _)| &**name)).renumbered(&mut |_, _| {
            self.specs.push(ColumnSpec { scalar: ScalarType::F32, writable: true, optional: None });
            Some(self.specs.len() - 1)
        })
    }

    fn add_ids(&mut self) -> (String, Shape) {
        self.push(Arc::new(Ids), false, None);
        ("entity".to_owned(), Shape::Column(self.columns.len() - 1))
    }
}

/// Two names for one value would overwrite each other.
fn refuse_shared_writes(write: &[Exposed]) -> Result<(), String> {
    for (index, later) in write.iter().enumerate() {
        if let Some(earlier) = write[..index].iter().find(|earlier| earlier.shares_values_with(later)) {
            return Err(format!(
                "`{}` and `{}` are the same component; write only one of them",
                earlier.name, later.name
            ));
        }
    }
    Ok(())
}
