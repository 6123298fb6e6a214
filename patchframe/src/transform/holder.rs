//! What steps are called on, and what can stand beside it in one.

use super::{LazyArray, Reducer};
use crate::array::Element;
use crate::dims::Dims;
use crate::error::{Result, bail};
use crate::expr::{Expr, Func, arena};
use crate::schema::checks::NullFits;
use crate::schema::internal::Slot;
use crate::schema::{Column, Kind, Like, Value};
use crate::source::derived::AnyStep;
use crate::source::{AnyLazy, Classes, Lazy, Role};
use crate::util::sealed::Seal;

/// A further input of a step.
pub enum Operand {
    Cell(AnyLazy),
    Slot(Slot),
}

/// An array, or an expression that gives one for each row. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Lazy` array, or an expression of one")]
pub trait Holder: Sized {
    /// The array's type.
    type Array: LazyArray;
    /// What a step gives whose result is an `A`: a `Result` of it, or an expression of it.
    type With<A: LazyArray>;
    #[doc(hidden)]
    const SEAL: Seal;

    /// Applies each step in turn. The first also takes `others`.
    #[doc(hidden)]
    fn derive<A: LazyArray>(
        &self,
        steps: Vec<Result<AnyStep>>,
        others: Vec<Operand>,
    ) -> Self::With<A>;
}

macro_rules! cells {
    ($([$($generics:tt)*] $array:ty),*) => {$(
        impl<$($generics)*> Holder for $array {
            type Array = Self;
            type With<A: LazyArray> = Result<A>;
            const SEAL: Seal = Seal(());

            fn derive<A: LazyArray>(&self, steps: Vec<Result<AnyStep>>, others: Vec<Operand>) -> Result<A> {
                derive_cell(self.cell(), steps, others).map(A::of_cell)
            }
        }

        impl<$($generics)* H> Argument<H, $array> for $array {
            fn operands(self, out: &mut Vec<Operand>) {
                out.push(Operand::Cell(self.cell()));
            }
        }

        impl<$($generics)* H> Argument<H, $array> for &$array {
            fn operands(self, out: &mut Vec<Operand>) {
                out.push(Operand::Cell(self.cell()));
            }
        }

        impl<$($generics)*> StandsFor<Self> for $array {}
    )*};
}
cells!([T: Element, D: Dims,] Lazy<T, D>, [T: Element, D: Dims,] Classes<T, D>, [] AnyLazy);

fn derive_cell(
    mut cell: AnyLazy,
    steps: Vec<Result<AnyStep>>,
    mut others: Vec<Operand>,
) -> Result<AnyLazy> {
    for step in steps {
        let mut inputs = vec![cell];
        for other in others.drain(..) {
            inputs.push(match other {
                Operand::Cell(cell) => cell,
                Operand::Slot(_) => bail!(ForeignHandle, "an expression is used outside its verb"),
            });
        }
        let step = step?;
        inputs.extend(step.habits().measures_view.then(|| inputs[0].clone()));
        cell = step.apply(inputs)?;
    }
    Ok(cell)
}

impl<V: Value<Present: LazyArray>> Holder for Expr<V> {
    type Array = V::Present;
    type With<A: LazyArray> = Expr<Like<V, A>>;
    const SEAL: Seal = Seal(());

    fn derive<A: LazyArray>(
        &self,
        steps: Vec<Result<AnyStep>>,
        others: Vec<Operand>,
    ) -> Self::With<A> {
        Expr::at(derive_slot(self.0, steps, others, A::kind()))
    }
}

fn derive_slot(
    mut slot: Slot,
    steps: Vec<Result<AnyStep>>,
    mut others: Vec<Operand>,
    kind: Kind,
) -> Slot {
    let count = steps.len();
    for (number, step) in (1..).zip(steps) {
        let other = |other| match other {
            Operand::Cell(cell) => arena::call(Column::of([cell]).map(Func::Literal), &[]),
            Operand::Slot(other) => other,
        };
        let own = step.as_ref().is_ok_and(|step| step.habits().measures_view).then_some(slot);
        let inputs: Vec<_> =
            [slot].into_iter().chain(others.drain(..).map(other)).chain(own).collect();
        let kind = if number == count { kind.clone() } else { Kind::Array(None) };
        slot = arena::call(step.map(|step| Func::Step(step, kind)), &inputs);
    }
    slot
}

impl<V: Value<Present: LazyArray>> Expr<V> {
    /// Declares the array's values to be classes; see [`Lazy::classes`].
    pub fn classes(self) -> Expr<Like<V, <V::Present as LazyArray>::AsClasses>> {
        self.then(Func::Declare(Role::Classes))
    }

    /// Declares the array's values to be quantities; see [`Lazy::quantities`].
    pub fn quantities(self) -> Self
    where
        V::Present: super::Quantities,
    {
        self.then(Func::Declare(Role::Quantities))
    }

    /// One number from all the valid elements in view. It reads the array.
    pub fn reduce(self, how: Reducer) -> Expr<Like<V, f64>> {
        self.then(Func::Reduce(how))
    }
}

impl<T: Element, D: Dims> Lazy<T, D> {
    /// One number from all the valid elements in view, which are read a piece at a time.
    ///
    /// # Errors
    /// As for [`load`](Self::load), or if the elements are complex.
    pub fn reduce(&self, how: Reducer) -> Result<f64> {
        self.info()?;
        self.0.reduced(how)
    }
}

impl AnyLazy {
    /// See [`Lazy::reduce`].
    ///
    /// # Errors
    /// As there.
    pub fn reduce(&self, how: Reducer) -> Result<f64> {
        self.reduced(how)
    }
}

/// What a step on `H` takes in the place of an `A`: such an array or a number of its element type,
/// and in an expression also an expression of either. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected `{A}` here, or a number of its element type, found `{Self}`",
    note = "arrays of different types meet after `convert`"
)]
pub trait Argument<H, A> {
    #[doc(hidden)]
    fn operands(self, out: &mut Vec<Operand>);
}

impl<H, T: Element, D: Dims> Argument<H, AnyLazy> for &Lazy<T, D> {
    fn operands(self, out: &mut Vec<Operand>) {
        out.push(Operand::Cell(self.cell()));
    }
}

impl<H, T: Element, D: Dims> Argument<H, AnyLazy> for &Classes<T, D> {
    fn operands(self, out: &mut Vec<Operand>) {
        out.push(Operand::Cell(self.cell()));
    }
}

pub trait StandsFor<A> {}
impl<T: Element, D: Dims> StandsFor<Lazy<T, D>> for T {}
impl<T: Element, D: Dims> StandsFor<Classes<T, D>> for T {}
impl<T: Element> StandsFor<AnyLazy> for T {}
impl<T: Element> StandsFor<T> for T {}
impl<T: Element, D: Dims> StandsFor<AnyLazy> for Lazy<T, D> {}
impl<T: Element, D: Dims> StandsFor<AnyLazy> for Classes<T, D> {}

macro_rules! numbers {
    ($([$($generics:tt)*] $array:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<H, T: Element, $($generics)*> Argument<H, $array> for T {
            fn operands(self, out: &mut Vec<Operand>) {
                out.push(Operand::Cell(AnyLazy::constant(self.into(), T::DTYPE)));
            }
        }
    )*};
}
numbers!([D: Dims] Lazy<T, D>, [D: Dims] Classes<T, D>, [] AnyLazy, [] T);

/// A holder whose step may be given what an expression of `W` gives.
pub trait TakesExpr<W: Value> {}
impl<V: Value, W: Value<Null: NullFits<V>>> TakesExpr<W> for Expr<V> {}

#[diagnostic::do_not_recommend]
impl<H: TakesExpr<W>, A, W: Value<Present: StandsFor<A>>> Argument<H, A> for Expr<W> {
    fn operands(self, out: &mut Vec<Operand>) {
        out.push(Operand::Slot(self.0));
    }
}

#[diagnostic::do_not_recommend]
impl<H, A, B, P: Argument<H, A>, Q: Argument<H, B>> Argument<H, (A, B)> for (P, Q) {
    fn operands(self, out: &mut Vec<Operand>) {
        self.0.operands(out);
        self.1.operands(out);
    }
}

#[diagnostic::do_not_recommend]
impl<H, A, P: Argument<H, A>> Argument<H, Vec<A>> for Vec<P> {
    fn operands(self, out: &mut Vec<Operand>) {
        self.into_iter().for_each(|each| each.operands(out));
    }
}

pub fn operands<H, A>(argument: impl Argument<H, A>) -> Vec<Operand> {
    let mut all = Vec::new();
    argument.operands(&mut all);
    all
}

/// The inputs of a step that has several: the first, and what follows it.
#[diagnostic::on_unimplemented(message = "the step takes only `{Self}`; apply it with `step`")]
pub trait Several {
    type First;
    type Rest;
}

impl<A, B> Several for (A, B) {
    type First = A;
    type Rest = B;
}

impl<A, B, C> Several for (A, B, C) {
    type First = A;
    type Rest = (B, C);
}

impl<A> Several for Vec<A> {
    type First = A;
    type Rest = Self;
}
