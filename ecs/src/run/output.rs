//! What an `#[exclusive]` function may return.

use std::error::Error;
use std::fmt;

/// What a call of the function came to.
pub enum Outcome {
    Done,
    Verdict(bool),
    Failed(Box<dyn Error + Send + Sync>),
}

/// What the body of an `#[exclusive]` may return. The marker lets two impls for `Result` coexist.
#[allow(missing_docs)]
#[diagnostic::on_unimplemented(
    message = "an `#[exclusive]` function cannot return `{Self}`",
    label = "not a result that a schedule understands",
    note = "return nothing, `bool` to be a run condition, or `Result<(), E>`",
    note = "`E` is `String`, a `Box<dyn Error>`, or a type that implements `std::error::Error + Send + Sync`"
)]
pub trait Output<Marker> {
    const IS_CONDITION: bool = false;
    const CAN_FAIL: bool = false;
    fn outcome(self) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl Output<()> for () {
    #[inline]
    fn outcome(self) -> Outcome {
        Outcome::Done
    }
}

#[diagnostic::do_not_recommend]
impl Output<()> for bool {
    const IS_CONDITION: bool = true;

    #[inline]
    fn outcome(self) -> Outcome {
        Outcome::Verdict(self)
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Box<dyn Error + Send + Sync>>> Output<()> for Result<(), E> {
    const CAN_FAIL: bool = true;

    #[inline]
    fn outcome(self) -> Outcome {
        self.map_or_else(|error| Outcome::Failed(error.into()), |()| Outcome::Done)
    }
}

/// Such an error cannot leave its thread, so its message and those of its sources do.
#[diagnostic::do_not_recommend]
impl Output<Self> for Result<(), Box<dyn Error>> {
    const CAN_FAIL: bool = true;

    fn outcome(self) -> Outcome {
        self.map_or_else(|error| Outcome::Failed(Box::new(ErrorText::of(&*error))), |()| Outcome::Done)
    }
}

struct ErrorText {
    message: String,
    source: Option<Box<Self>>,
}

impl ErrorText {
    fn of(error: &dyn Error) -> Self {
        Self { message: error.to_string(), source: error.source().map(|source| Box::new(Self::of(source))) }
    }
}

impl fmt::Display for ErrorText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// A `main` that returns the error prints this.
impl fmt::Debug for ErrorText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.message)?;
        self.source.iter().try_for_each(|source| write!(f, ": {source:?}"))
    }
}

impl Error for ErrorText {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}
