//! One version of a script: its text, and its header resolved against the exposed components.

use crate::BatchScript;
use crate::columns::{Column, Exposed, Shape};
use crate::error::{Fault, unknown};
use crate::header::Header;
use crate::vm::{Cell, ColumnSpec, Signature, Slip, Source};
use ecs::ArchetypeRef;
use std::sync::Arc;

pub(crate) struct Program {
    pub source: Source,
    pub header: Header,
    pub signature: Signature,
    /// In the order of the signature's columns.
    pub columns: Vec<Arc<dyn Column>>,
    required: Vec<Exposed>,
    optional: Vec<Exposed>,
}

impl Program {
    pub fn new(source: Source, header: Header, catalog: &[Exposed]) -> Result<Self, Fault> {
        let resolve = |names: &[String]| names.iter().map(|name| find(catalog, name)).collect::<Result<Vec<_>, _>>();
        let (read, write, optional) =
            (resolve(&header.read)?, resolve(&header.write)?, resolve(&header.read_optional)?);
        refuse_shared_writes(&write)?;

        let mut layout = Layout::default();
        let mut group = |components: &[Exposed], writable: bool, is_optional: bool| {
            let entry = |(index, exposed): (usize, &Exposed)| {
                (exposed.name.clone(), layout.add(exposed, writable, is_optional.then_some(index)))
            };
            Shape::Fields(components.iter().enumerate().map(entry).collect())
        };
        let shape = Shape::Fields(vec![
            ("read".to_owned(), group(&read, false, false)),
            ("write".to_owned(), group(&write, true, false)),
            ("read_optional".to_owned(), group(&optional, false, true)),
            ("state".to_owned(), layout.add(&BatchScript::expose_state(&header.state), true, None)),
        ]);
        let signature =
            Signature { columns: layout.specs, shape, optional: header.read_optional.clone(), buffers: header.buffers };
        Ok(Self { source, header, signature, columns: layout.columns, required: [read, write].concat(), optional })
    }

    /// A bit for each optional component that the archetype lacks, or else a required one it lacks.
    pub fn absent_from(&self, archetype: &ArchetypeRef<'_>) -> Result<u32, &str> {
        let lacks = |exposed: &Exposed| !(exposed.is_in)(archetype);
        match self.required.iter().find(|exposed| lacks(exposed)) {
            Some(missing) => Err(&missing.name),
            None => Ok(self.optional.iter().rev().fold(0, |bits, exposed| bits << 1 | u32::from(lacks(exposed)))),
        }
    }

    /// Words the notice about a slip.
    pub fn explain(&self, slip: &Slip) -> String {
        let first_index = self.source.lang.first_index();
        match slip {
            Slip::Outside { column, key } => {
                let column = self.signature.shape.path_to(*column, first_index).unwrap_or_default();
                let last = if first_index == 0 { "q.count - 1" } else { "q.count" };
                format!("stores outside q{column}, to no effect: its rows go from {first_index} to {last}, not {key}")
            }
            Slip::Context(key) => format!(
                "uses `{key}` of its first argument, which has only `dt` and `frame`; `update(ctx, q)` is called \
                 once for many entities, and finds their columns in `q`"
            ),
        }
    }

    /// A cell as the script would spell it.
    pub fn spell(&self, cell: Cell) -> String {
        let first_index = self.source.lang.first_index();
        let column = self.signature.shape.path_to(cell.column, first_index).unwrap_or_default();
        if self.signature.buffers {
            format!("q{column} at byte {}", cell.row * self.columns[cell.column].scalar().size())
        } else {
            format!("q{column}[{}]", cell.row + first_index)
        }
    }
}

#[derive(Default)]
struct Layout {
    specs: Vec<ColumnSpec>,
    columns: Vec<Arc<dyn Column>>,
}

impl Layout {
    fn add(&mut self, exposed: &Exposed, writable: bool, optional: Option<usize>) -> Shape {
        let start = self.columns.len();
        for column in &exposed.columns {
            self.specs.push(ColumnSpec { scalar: column.scalar(), writable, optional });
            self.columns.push(Arc::clone(column));
        }
        exposed.shape.shifted(start)
    }
}

fn find(catalog: &[Exposed], name: &str) -> Result<Exposed, Fault> {
    catalog.iter().find(|exposed| exposed.name == name).cloned().ok_or_else(|| {
        let known: Vec<&str> = catalog.iter().map(|exposed| exposed.name.as_str()).collect();
        Fault::load(unknown("component", name, &known))
    })
}

/// Two names for one component would overwrite each other.
fn refuse_shared_writes(write: &[Exposed]) -> Result<(), Fault> {
    for (index, later) in write.iter().enumerate() {
        if let Some(earlier) =
            write[..index].iter().find(|earlier| earlier.component == later.component && !earlier.columns.is_empty())
        {
            return Err(Fault::load(format!(
                "`{}` and `{}` are the same component; write only one of them",
                earlier.name, later.name
            )));
        }
    }
    Ok(())
}
