//! How columns nest in the objects that a script sees.

/// A tree whose leaves are columns.
#[derive(Clone, Debug)]
pub enum Shape {
    /// The column with this index.
    Column(usize),
    /// A struct or a vector.
    Fields(Vec<(String, Shape)>),
    /// An array or a tuple struct.
    Items(Vec<Shape>),
}

impl Shape {
    /// A struct with one column under each name.
    pub(crate) fn flat<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        Self::Fields(names.enumerate().map(|(column, name)| (name.to_owned(), Self::Column(column))).collect())
    }

    /// The tree with other numbers for its columns. A named one is left out if `renumber` gives none for it.
    pub(crate) fn renumbered(&self, renumber: &mut dyn FnMut(usize, Option<&str>) -> Option<usize>) -> Self {
        match self {
            Self::Column(index) => Self::Column(renumber(*index, None).expect("only a named column is left out")),
            Self::Fields(fields) => {
                Self::Fields(Vec::from_iter(fields.iter().filter_map(|(name, field)| match field {
                    Self::Column(index) => Some((name.clone(), Self::Column(renumber(*index, Some(name))?))),
                    nested => Some((name.clone(), nested.renumbered(renumber))),
                })))
            }
            Self::Items(items) => Self::Items(items.iter().map(|item| item.renumbered(renumber)).collect()),
        }
    }

    /// A struct's field.
    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        let Self::Fields(fields) = self else { return None };
        fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    /// Spells the way to a column, as in `.corners[2].x`, where arrays count from `first_index`.
    pub(crate) fn path_to(&self, column: usize, first_index: usize) -> Option<String> {
        match self {
            Self::Column(index) => (*index == column).then(String::new),
            Self::Fields(fields) => {
                fields.iter().find_map(|(name, field)| Some(format!(".{name}{}", field.path_to(column, first_index)?)))
            }
            Self::Items(items) => items
                .iter()
                .zip(first_index..)
                .find_map(|(item, index)| Some(format!("[{index}]{}", item.path_to(column, first_index)?))),
        }
    }
}
