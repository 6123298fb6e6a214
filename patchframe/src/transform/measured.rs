//! Means and deviations that know the dimension which they were taken along.

use crate::util::sealed::Seal;
use std::fmt;
use std::marker::PhantomData;

/// One number for each position along the dimension `A`, as [`statistics`](crate::Dataset::statistics)
/// gives them. It derefs to a `Vec`, and [`normalize`](super::Steps::normalize) takes it only along `A`.
pub struct Measured<A>(Vec<f64>, PhantomData<fn() -> A>);

impl<A> Measured<A> {
    pub(crate) fn new(numbers: Vec<f64>) -> Self {
        Self(numbers, PhantomData)
    }
}

impl<A> std::ops::Deref for Measured<A> {
    type Target = Vec<f64>;

    fn deref(&self) -> &Vec<f64> {
        &self.0
    }
}

impl<A> Clone for Measured<A> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<A, Other: AsRef<[f64]>> PartialEq<Other> for Measured<A> {
    fn eq(&self, other: &Other) -> bool {
        self.0 == other.as_ref()
    }
}

impl<A> AsRef<[f64]> for Measured<A> {
    fn as_ref(&self) -> &[f64] {
        &self.0
    }
}

impl<A> fmt::Debug for Measured<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub trait Numbers<A> {
    const IS_MEASURED: bool;
    fn numbers(self) -> Vec<f64>;
}

impl<A, I: IntoIterator<Item: Into<f64>>> Numbers<A> for I {
    const IS_MEASURED: bool = false;

    fn numbers(self) -> Vec<f64> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<A> Numbers<A> for Measured<A> {
    const IS_MEASURED: bool = true;

    fn numbers(self) -> Vec<f64> {
        self.0
    }
}

impl<A> Numbers<A> for &Measured<A> {
    const IS_MEASURED: bool = true;

    fn numbers(self) -> Vec<f64> {
        self.0.clone()
    }
}

/// Means and deviations that suit the dimension `A`: lists of numbers, or [`Measured`] along it. Sealed.
#[diagnostic::on_unimplemented(
    message = "`normalize` along `{A}` takes lists of numbers, or statistics that were taken along `{A}`",
    label = "these are `{Self}`"
)]
pub trait Moments<A> {
    #[doc(hidden)]
    const IS_MEASURED: (bool, Seal);
    #[doc(hidden)]
    fn numbers(self) -> (Vec<f64>, Vec<f64>);
}

#[diagnostic::do_not_recommend]
impl<A, M: Numbers<A>, D: Numbers<A>> Moments<A> for (M, D) {
    const IS_MEASURED: (bool, Seal) = (M::IS_MEASURED || D::IS_MEASURED, Seal(()));

    fn numbers(self) -> (Vec<f64>, Vec<f64>) {
        (self.0.numbers(), self.1.numbers())
    }
}
