//! The error type, and how an error gets from a worker thread to the caller.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Why a simulation could not be built or stepped. The message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The category of an [`Error`], which tells who can fix it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A size, a thread count or a parameter is not acceptable.
    Input,
    /// The world or the population does not fit in memory or within the framework's limits.
    Capacity,
    /// Results or a checkpoint cannot be written.
    Output,
    /// The model is declared wrongly, or one of its phases failed.
    Model,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn model(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Model, message)
    }

    /// Puts `place` before the message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }

    fn from_unwinding(payload: Box<dyn Any + Send>) -> Self {
        match payload.downcast::<Self>() {
            Ok(error) => *error,
            Err(payload) => {
                let owned = payload.downcast_ref::<String>().map(String::as_str);
                let text = owned.or_else(|| payload.downcast_ref::<&str>().copied());
                Self::model(format!("panicked: {}", text.unwrap_or("no message")))
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Ends the running phase with `error`. Unlike a panic, it prints nothing.
#[cold]
pub fn fail(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Runs `work`, turning [`fail`] and panics into an error.
pub fn catch<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    // A simulation that has failed refuses all further use, so no broken invariant is seen.
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| Err(Error::from_unwinding(cause)))
}

/// A type's name without module paths, for messages.
pub fn short_name<T: ?Sized>() -> String {
    disqualified::ShortName::of::<T>().to_string()
}

/// A hint for an `unknown` name: the most similar of the `known` names if one is close, and
/// otherwise a list of them all.
pub fn suggest<'a>(unknown: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let lower = unknown.to_lowercase();
    let scored = known.clone().map(|name| (strsim::jaro_winkler(&lower, name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.8 => format!("did you mean `{name}`?"),
        Some(_) => format!("there are: {}", known.collect::<Vec<_>>().join(", ")),
        None => "the model has none".to_owned(),
    }
}

/// Ends the build of a model that declares a `T` for the second time.
pub(crate) fn declared_twice<T>() -> ! {
    fail(Error::model(format!("`{}` is declared twice; declare it once", short_name::<T>())))
}
