//! Conversions to and from text.

use super::eval::{TextFunc, TimeFunc};
use super::{Expr, Func, Level};
use crate::schema::{AnyValue, Like, Numeric, Scalar, Text, Value};
use crate::time::{Date, Timestamp, Zone};
use crate::util::sealed::Seal;

/// What [`cast`](Expr::cast) takes: a number, a `bool`, or an [`AnyValue`] that is one. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be cast to a number",
    note = "read text with `.parse()`"
)]
pub trait Castable {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<N: Numeric> Castable for N {
    const SEAL: Seal = Seal(());
}

#[diagnostic::do_not_recommend]
impl Castable for bool {
    const SEAL: Seal = Seal(());
}

#[diagnostic::do_not_recommend]
impl Castable for AnyValue {
    const SEAL: Seal = Seal(());
}

impl<T: Value<Present: Scalar>, L: Level> Expr<T, L> {
    /// The value written in full: an enum by its name, and a date or an instant as in ISO 8601.
    pub fn to_text(self) -> Expr<Like<T, String>, L> {
        self.then(Func::Text(TextFunc::ToText))
    }
}

impl<T: Value<Present: Text>, L: Level> Expr<T, L> {
    /// Reads a number, a `bool`, an enum's variant, or a date or an instant as in ISO 8601. Space
    /// around it is ignored. The verb fails on any other text.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Cell { text: String }
    ///
    /// let cells = Dataset::from_rows([" 42", "n/a"].map(|text| Cell { text: text.into() }))?;
    /// assert_eq!(cells.column(|c| c.text.try_parse::<u8>())?, [Some(42), None]);
    /// assert!(cells.column(|c| c.text.parse::<u8>()).is_err());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn parse<U: Scalar>(self) -> Expr<Like<T, U>, L> {
        self.then(Func::Text(TextFunc::Parse(U::kind())))
    }

    /// Like [`parse`](Self::parse), with null for text that is no `U`.
    pub fn try_parse<U: Scalar>(self) -> Expr<Option<U>, L> {
        self.then(Func::Text(TextFunc::TryParse(U::kind())))
    }

    /// Reads a date in a `strftime` format, such as `%d/%m/%Y`. The verb fails on any other text.
    pub fn parse_date(self, format: &str) -> Expr<Like<T, Date>, L> {
        self.then(Func::Time(TimeFunc::ParseDate(format.into())))
    }

    /// Reads an instant in a `strftime` format, on the clocks of `zone` unless it gives an offset.
    /// The verb fails on any other text, and on a time that those clocks skip or repeat.
    pub fn parse_timestamp(self, format: &str, zone: Zone) -> Expr<Like<T, Timestamp>, L> {
        self.then(Func::Time(TimeFunc::ParseTimestamp(format.into(), zone)))
    }
}
