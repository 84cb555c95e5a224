use std::borrow::Cow;
use std::fmt;

use crate::Value;

/// Says what did not fit, and where: a value its kind, bytes their layout, or a schema the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit(Box<Details>);

impl Misfit {
    /// An error with a description, such as "the text is not UTF-8".
    pub fn new(problem: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details { path: String::new(), problem: problem.into() }))
    }

    /// `found` is of the wrong sort. `wanted` reads like "a number".
    pub fn expected(wanted: &str, found: &Value) -> Self {
        Self::new(format!("expected {wanted}, found {}", found.sort()))
    }

    /// The same error, seen from outside the field or item `place`.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{place}{dot}{}", self.0.path);
        self
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Details { path, problem } if path.is_empty() => f.write_str(problem),
            Details { path, problem } => write!(f, "{path}: {problem}"),
        }
    }
}

impl std::error::Error for Misfit {}

/// Boxed, so that the codecs' results stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    path: String,
    problem: Cow<'static, str>,
}
