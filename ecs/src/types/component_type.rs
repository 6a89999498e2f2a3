//! Component types as values: Rust's own, and those that are declared at run time as lists of fields.

use super::descriptor::{Descriptor, StorageKind};
use super::scalar::{Scalar, ScalarBytes, ScalarType};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const MAX_FIELDS: usize = 64;

/// A component type that a program picks at run time. It is valid in every world.
///
/// ```
/// use ecs::{ComponentType, Scalar, ScalarType, World};
///
/// let health = ComponentType::declare("Health", [("hp", ScalarType::I32, Scalar::Number(100.0))])?;
/// let hp = health.field("hp").unwrap();
///
/// let mut world = World::new();
/// let knight = world.spawn(());
/// world.insert_default(knight, health)?;
/// assert!(world.set_field(knight, hp, Scalar::Number(70.0)));
/// assert_eq!(world.get_field(knight, hp), Some(Scalar::Number(70.0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct ComponentType(&'static Descriptor);

/// What a declared component adds to its descriptor.
pub(crate) struct Declaration {
    name: &'static str,
    /// Counts the declarations of this process, from 1.
    serial: u32,
    /// Set right after the descriptor is made, since each field names that.
    fields: OnceLock<Box<[Field]>>,
}

impl Declaration {
    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    pub(super) fn serial(&self) -> u32 {
        self.serial
    }
}

/// One number, flag, entity or text within the values of a component type.
#[derive(Clone, Debug)]
pub struct Field {
    component: ComponentType,
    path: Arc<str>,
    offset: usize,
    scalar: ScalarType,
    default: Option<Scalar>,
}

/// [`ComponentType::declare`] was given fields that no type can have.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DeclareError(String);

/// All that tells one declaration from another: its name, and each field's name, type and default.
type Spelling = (String, BTreeMap<String, (ScalarType, ScalarBytes)>);

impl ComponentType {
    /// The descriptor must be a component's.
    pub(crate) const fn new(descriptor: &'static Descriptor) -> Self {
        Self(descriptor)
    }

    #[inline(always)]
    pub(crate) fn descriptor(self) -> &'static Descriptor {
        self.0
    }

    /// A component type with up to 64 fields, each given as its name, its type and its default. One with none is a
    /// marker. Equal declarations give equal types, and each distinct one keeps a little memory for good.
    ///
    /// # Errors
    /// If there are too many fields, a name comes twice, or a default does not fit its field.
    pub fn declare<'a>(
        name: &str,
        fields: impl IntoIterator<Item = (&'a str, ScalarType, Scalar)>,
    ) -> Result<Self, DeclareError> {
        Self::declare_listed(name, &mut fields.into_iter())
    }

    fn declare_listed(
        name: &str,
        fields: &mut dyn Iterator<Item = (&str, ScalarType, Scalar)>,
    ) -> Result<Self, DeclareError> {
        static DECLARED: Mutex<BTreeMap<Spelling, ComponentType>> = Mutex::new(BTreeMap::new());
        let mut by_name = BTreeMap::new();
        for (field, scalar, default) in fields {
            let refuse = |problem: &str| DeclareError(format!("`{name}.{field}` {problem}"));
            let misfit = || refuse(&format!("has a default that its type `{}` cannot hold", scalar.name()));
            let bytes = scalar.encode(default).ok_or_else(misfit)?;
            match scalar.decode(&bytes) {
                Scalar::Number(number) if !number.is_finite() => return Err(misfit()),
                // An id means nothing to another world, and a declaration is valid in all.
                Scalar::Entity(_) if default != scalar.zero() => {
                    return Err(refuse("can have no entity as its default"));
                }
                _ if by_name.insert(field.to_owned(), (scalar, bytes)).is_some() => return Err(refuse("comes twice")),
                _ if by_name.len() > MAX_FIELDS => {
                    return Err(DeclareError(format!("`{name}` has more than {MAX_FIELDS} fields")));
                }
                _ => {}
            }
        }
        let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
        let serial = u32::try_from(declared.len() + 1).expect("there are fewer than 2^32 declarations");
        Ok(*declared.entry((name.to_owned(), by_name)).or_insert_with_key(|spelling| Self::leak(spelling, serial)))
    }

    fn leak((name, fields): &Spelling, serial: u32) -> Self {
        let declaration =
            &*Box::leak(Box::new(Declaration { name: name.clone().leak(), serial, fields: OnceLock::new() }));
        let size = fields.values().map(|(scalar, _)| scalar.size()).sum();
        let (component, mut end) = (Self(Box::leak(Box::new(Descriptor::of_declared(declaration, size)))), 0);
        let fields = fields.iter().map(|(path, &(scalar, ref default))| {
            end += scalar.size();
            let (path, default) = (path.as_str().into(), Some(scalar.decode(default)));
            Field { component, path, offset: end - scalar.size(), scalar, default }
        });
        declaration.fields.get_or_init(|| fields.collect());
        component
    }

    /// The name that it was declared with, or the path of the Rust type.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// The name without its modules.
    pub fn short_name(self) -> String {
        self.0.short_name().to_string()
    }

    /// The bytes of one value, without what that owns on the heap.
    pub fn size(self) -> usize {
        self.0.layout().size()
    }

    /// Whether its derive has found it to be a [`Point`](crate::Point).
    pub fn is_point(self) -> bool {
        self.0.is_point()
    }

    /// Whether it was declared at run time.
    pub fn is_declared(self) -> bool {
        self.0.declaration().is_some()
    }

    /// Whether its values lie outside the archetypes.
    pub fn is_sparse(self) -> bool {
        self.0.storage() == Some(StorageKind::Sparse)
    }

    /// The fields that it was declared with, sorted by name. A Rust type lists none: see [`Field::of`].
    pub fn fields(self) -> &'static [Field] {
        self.0.declaration().and_then(|declaration| declaration.fields.get()).map_or(&[], |fields| fields)
    }

    /// The one of [`fields`](Self::fields) that has this name.
    pub fn field(self, name: &str) -> Option<&'static Field> {
        self.fields().binary_search_by(|field| field.path().cmp(name)).ok().map(|at| &self.fields()[at])
    }
}

impl PartialEq for ComponentType {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.is(other.0)
    }
}

impl Eq for ComponentType {}

impl Hash for ComponentType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.identity().hash(state);
    }
}

impl fmt::Debug for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Field {
    /// # Safety
    /// As for [`Field::of`].
    #[track_caller]
    pub(crate) unsafe fn new(component: ComponentType, path: String, offset: usize, scalar: ScalarType) -> Self {
        let end = offset.checked_add(scalar.size());
        assert!(end.is_some_and(|end| end <= component.0.layout().size()), "`{path}` lies outside `{component:?}`");
        Self { component, path: path.into(), offset, scalar, default: None }
    }

    /// The type that it is a part of.
    #[inline]
    pub fn component(&self) -> ComponentType {
        self.component
    }

    /// Its name, or the way to it, as in `position.x`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its type.
    #[inline]
    pub fn scalar(&self) -> ScalarType {
        self.scalar
    }

    /// What a new value of a declared component has here. `None` in a Rust type.
    pub fn default(&self) -> Option<Scalar> {
        self.default
    }

    /// The bytes of its default, or zeros.
    pub(crate) fn default_bytes(&self) -> ScalarBytes {
        let zeros = || ScalarBytes::from_elem(0, self.scalar.size());
        self.default.and_then(|default| self.scalar.encode(default)).unwrap_or_else(zeros)
    }

    /// Where its bytes start in a value.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }
}

impl fmt::Display for DeclareError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DeclareError {}
