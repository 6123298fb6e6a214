//! Functions of text.

use super::eval::{Pattern, TextFunc};
use super::{Expr, Func, Level, Operand, arena};
use crate::schema::{Like, Propagate, Text, Value};

impl<T: Value<Present: Text>, L: Level> Expr<T, L> {
    fn with_pattern<U>(self, pattern: &str, func: impl FnOnce(Pattern) -> TextFunc) -> Expr<U, L> {
        Expr::at(arena::call(Pattern::new(pattern).map(func).map(Func::Text), &[self.0]))
    }

    /// Whether the text begins with `prefix`.
    pub fn starts_with(self, prefix: &str) -> Expr<Like<T, bool>, L> {
        self.then(Func::StartsWith(prefix.into()))
    }

    /// Whether the text ends with `suffix`.
    pub fn ends_with(self, suffix: &str) -> Expr<Like<T, bool>, L> {
        self.then(Func::Text(TextFunc::EndsWith(suffix.into())))
    }

    /// Whether a regular expression, in the syntax of the `regex` crate, matches anywhere in the text.
    pub fn matches(self, pattern: &str) -> Expr<Like<T, bool>, L> {
        self.with_pattern(pattern, TextFunc::Matches)
    }

    /// A group of the first match of a regular expression, or null. Group 0 is the whole match.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct File { name: String }
    ///
    /// let files = Dataset::from_rows(["take_07.wav", "notes"].map(|n| File { name: n.into() }))?;
    /// let takes = files.column(|c| c.name.extract(r"_(\d+)\.wav$", 1).parse::<u32>())?;
    /// assert_eq!(takes, [Some(7), None]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn extract(self, pattern: &str, group: usize) -> Expr<Option<String>, L> {
        self.with_pattern(pattern, |pattern| TextFunc::Extract(pattern, group))
    }

    /// Puts `to` in place of every `from`. Both are plain text.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.column(|c| c.site.replace("fen", "marsh"))?, ["marsh", "oak", "marsh"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn replace(self, from: &str, to: &str) -> Self {
        self.then(Func::Text(TextFunc::Replace(from.into(), to.into())))
    }

    /// Puts `to` in place of every match of a regular expression. In `to`, `${1}` and `${name}`
    /// stand for groups, and `$$` for a dollar sign.
    pub fn replace_matches(self, pattern: &str, to: &str) -> Self {
        self.with_pattern(pattern, |pattern| TextFunc::ReplaceMatches(pattern, to.into()))
    }

    /// The parts between separators, empty ones too. The verb fails if `separator` is empty.
    pub fn split(self, separator: &str) -> Expr<Like<T, Vec<String>>, L> {
        self.then(Func::Text(TextFunc::Split(separator.into())))
    }

    /// In lower case, by the rules of Unicode.
    pub fn to_lowercase(self) -> Self {
        self.then(Func::Text(TextFunc::ToLowercase))
    }

    /// In upper case, by the rules of Unicode.
    pub fn to_uppercase(self) -> Self {
        self.then(Func::Text(TextFunc::ToUppercase))
    }

    /// Without white space at either end.
    pub fn trim(self) -> Self {
        self.then(Func::Text(TextFunc::Trim))
    }

    /// Without white space at its start.
    pub fn trim_start(self) -> Self {
        self.then(Func::Text(TextFunc::TrimStart))
    }

    /// Without white space at its end.
    pub fn trim_end(self) -> Self {
        self.then(Func::Text(TextFunc::TrimEnd))
    }

    /// This text and then `other`; null if either is.
    pub fn concat<R: Operand<String, L>>(
        self,
        other: R,
    ) -> Expr<Propagate<T, R::Null, T::Present>, L> {
        Expr::call(Func::Text(TextFunc::Concat), &[self.0, other.slot()])
    }

    /// As much as there is of the `len` characters from `start`, which counts from 0, or from the
    /// end if it is negative.
    pub fn substring(self, start: i64, len: usize) -> Self {
        self.then(Func::Text(TextFunc::Substring(start, len)))
    }
}
