//! Choosing the fields of an erased dataset by their names and types.

use super::eval::Pattern;
use crate::error::{Result, ensure};
use crate::schema::{FieldInfo, Kind, Value};
use crate::util::sealed::Seal;
use hashbrown::HashSet;
use std::ops;

/// A rule that picks fields, in their own order. Combine rules with `!`, `|` and `&`.
///
/// ```
/// use patchframe::Selector;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Day { site: String, rain_am: f64, rain_pm: f64, wind: u8 }
///
/// let days = Dataset::from_rows([Day { site: "fen".into(), rain_am: 1.0, rain_pm: 0.5, wind: 3 }])?;
/// let kept = days.erase()?.keep(!Selector::numbers() | Selector::suffix("_pm"))?;
/// let names: Vec<_> = kept.fields().iter().map(|field| field.name()).collect();
/// assert_eq!(names, ["site", "rain_pm"]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Selector(
    /// In postfix order, so that no nesting is too deep.
    Vec<Term>,
);

#[derive(Clone, Debug)]
enum Term {
    Names(Vec<String>),
    Prefix(String),
    Suffix(String),
    Pattern(String),
    Type(Kind),
    Numbers,
    Not,
    Or,
    And,
}

impl Selector {
    /// Every field.
    pub fn all() -> Self {
        Self::prefix("")
    }

    /// The fields of these names. The verb fails if one is unknown.
    pub fn names(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self(vec![Term::Names(names.into_iter().map(|name| name.as_ref().into()).collect())])
    }

    /// The fields whose names begin with `prefix`.
    pub fn prefix(prefix: &str) -> Self {
        Self(vec![Term::Prefix(prefix.into())])
    }

    /// The fields whose names end with `suffix`.
    pub fn suffix(suffix: &str) -> Self {
        Self(vec![Term::Suffix(suffix.into())])
    }

    /// The fields in whose names a regular expression matches. The verb fails if it is invalid.
    pub fn pattern(pattern: &str) -> Self {
        Self(vec![Term::Pattern(pattern.into())])
    }

    /// The fields that hold `T`s, whether or not they may be null.
    pub fn of_type<T: Value>() -> Self {
        Self(vec![Term::Type(T::kind())])
    }

    /// The fields of integers and floats.
    pub fn numbers() -> Self {
        Self(vec![Term::Numbers])
    }

    fn then(mut self, terms: impl IntoIterator<Item = Term>) -> Self {
        self.0.extend(terms);
        self
    }

    /// Whether it picks each field.
    fn picks(&self, fields: &[FieldInfo]) -> Result<Vec<bool>> {
        const BALANCED: &str = "an operator follows its operands";
        let each = |test: &dyn Fn(&FieldInfo) -> bool| fields.iter().map(test).collect();
        let mut stack: Vec<Vec<bool>> = Vec::new();
        for term in &self.0 {
            let mut pop = || stack.pop().expect(BALANCED).into_iter();
            let picks = match term {
                Term::Names(names) => {
                    let mut picks = vec![false; fields.len()];
                    for name in names {
                        picks[FieldInfo::find(fields, name)?] = true;
                    }
                    picks
                }
                Term::Prefix(prefix) => each(&|field| field.name.starts_with(prefix)),
                Term::Suffix(suffix) => each(&|field| field.name.ends_with(suffix)),
                Term::Pattern(pattern) => {
                    let pattern = Pattern::new(pattern)?;
                    each(&|field| pattern.is_match(&field.name))
                }
                Term::Type(kind) => each(&|field| kind.accepts(&field.kind)),
                Term::Numbers => each(&|field| matches!(field.kind, Kind::Number(_))),
                Term::Not => pop().map(|picked| !picked).collect(),
                Term::Or => pop().zip(pop()).map(|(a, b)| a | b).collect(),
                Term::And => pop().zip(pop()).map(|(a, b)| a & b).collect(),
            };
            stack.push(picks);
        }
        Ok(stack.pop().expect(BALANCED))
    }
}

impl ops::Not for Selector {
    type Output = Self;

    fn not(self) -> Self {
        self.then([Term::Not])
    }
}

impl ops::BitOr for Selector {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.then(other.0).then([Term::Or])
    }
}

impl ops::BitAnd for Selector {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.then(other.0).then([Term::And])
    }
}

/// Some fields of an erased dataset: a list of names, or a [`Selector`]. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected a list of names or a `Selector`, found `{Self}`"
)]
pub trait FieldSet {
    /// Whether the fields are picked by a rule, and not listed.
    #[doc(hidden)]
    const IS_RULE: (bool, Seal);

    /// A rule passes over the field at `spared`.
    #[doc(hidden)]
    fn positions(self, fields: &[FieldInfo], spared: Option<usize>) -> Result<Vec<usize>>;
}

impl FieldSet for Selector {
    const IS_RULE: (bool, Seal) = (true, Seal(()));

    fn positions(self, fields: &[FieldInfo], spared: Option<usize>) -> Result<Vec<usize>> {
        let picks = self.picks(fields)?;
        let is_picked = |&at: &usize| picks[at] && !fields[at].shadowed && Some(at) != spared;
        Ok((0..fields.len()).filter(is_picked).collect())
    }
}

impl<Names: IntoIterator<Item: AsRef<str>>> FieldSet for Names {
    const IS_RULE: (bool, Seal) = (false, Seal(()));

    fn positions(self, fields: &[FieldInfo], _: Option<usize>) -> Result<Vec<usize>> {
        let mut seen = HashSet::new();
        let mut position = |name: &str| {
            let at = FieldInfo::find(fields, name)?;
            ensure!(seen.insert(at), InvalidArgument, "the field `{name}` is named twice");
            Ok(at)
        };
        self.into_iter().map(|name| position(name.as_ref())).collect()
    }
}
