//! Arithmetic, comparisons and functions, element by element.

use super::definition::check_real;
use super::lines::{CHUNK, Spread, all_valid, check_mixable, paired, paired_info};
use super::{Along, Input, Output, Transform};
use crate::array::vector::vectorized;
use crate::array::{DType, Fill, Working};
use crate::error::{Result, bail, ensure};
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::{AnyLazy, ArrayInfo, Role};
use num_traits::Float;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Least,
    Greatest,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Not,
    Neg,
    Abs,
    Floor,
    Ceil,
    Round,
    Clamp(Fill, Fill),
    Sqrt,
    Exp,
    Ln,
    Log2,
    Log10,
    Sin,
    Cos,
    Tanh,
    /// For a conversion, which only the store has work in.
    #[serde(skip)]
    Keep,
}
use Operation::*;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Elementwise {
    pub operation: Operation,
    /// Whether the second input is the left operand.
    pub is_reversed: bool,
}

impl Operation {
    fn is_binary(self) -> bool {
        matches!(self, Add | Sub | Mul | Div | Pow | Least | Greatest | Eq | Ne | Lt | Le | Gt | Ge)
    }

    fn is_test(self) -> bool {
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge | Not)
    }

    fn is_curve(self) -> bool {
        matches!(self, Pow | Sqrt | Exp | Ln | Log2 | Log10 | Sin | Cos | Tanh)
    }

    /// Overwrites `left`.
    fn on_floats<W: Working + Float>(self, left: &mut [W], right: &[W]) {
        #[inline(always)]
        fn each<W: Copy>(left: &mut [W], right: &[W], work: impl Fn(W, W) -> W) {
            vectorized(
                #[inline(always)]
                || left.iter_mut().zip(right).for_each(|(a, &b)| *a = work(*a, b)),
            );
        }
        let truth = |holds: bool| if holds { W::one() } else { W::zero() };
        let (a, b) = (left, right);
        match self {
            Add => each(a, b, |a, b| a + b),
            Sub => each(a, b, |a, b| a - b),
            Mul => each(a, b, |a, b| a * b),
            Div => each(a, b, |a, b| a / b),
            Pow => each(a, b, W::powf),
            Least => each(a, b, |a, b| if b < a || b.is_nan() { b } else { a }),
            Greatest => each(a, b, |a, b| if b > a || b.is_nan() { b } else { a }),
            Eq => each(a, b, |a, b| truth(a == b)),
            Ne => each(a, b, |a, b| truth(a != b)),
            Lt => each(a, b, |a, b| truth(a < b)),
            Le => each(a, b, |a, b| truth(a <= b)),
            Gt => each(a, b, |a, b| truth(a > b)),
            Ge => each(a, b, |a, b| truth(a >= b)),
            Not => each(a, b, |a, _| truth(a == W::zero())),
            Neg => each(a, b, |a, _| -a),
            Abs => each(a, b, |a, _| Float::abs(a)),
            Floor => each(a, b, |a, _| a.floor()),
            Ceil => each(a, b, |a, _| a.ceil()),
            Round => each(a, b, |a, _| a.round()),
            Clamp(low, high) => {
                let [low, high] = [low, high].map(|bound| W::from_f64(bound.to_f64()));
                each(a, b, |a, _| {
                    if a < low {
                        low
                    } else if a > high {
                        high
                    } else {
                        a
                    }
                });
            }
            Sqrt => each(a, b, |a, _| a.sqrt()),
            Exp => each(a, b, |a, _| a.exp()),
            Ln => each(a, b, |a, _| a.ln()),
            Log2 => each(a, b, |a, _| a.log2()),
            Log10 => each(a, b, |a, _| a.log10()),
            Sin => each(a, b, |a, _| a.sin()),
            Cos => each(a, b, |a, _| a.cos()),
            Tanh => each(a, b, |a, _| a.tanh()),
            Keep => {}
        }
    }

    /// For integers of 64 bits, which no float holds.
    fn on_integers(self, left: &mut [i128], right: &[i128]) {
        for (slot, &b) in left.iter_mut().zip(right) {
            let a = *slot;
            *slot = match self {
                Add => a + b,
                Sub => a - b,
                Mul => a.saturating_mul(b),
                Least => a.min(b),
                Greatest => a.max(b),
                Eq => (a == b).into(),
                Ne => (a != b).into(),
                Lt => (a < b).into(),
                Le => (a <= b).into(),
                Gt => (a > b).into(),
                Ge => (a >= b).into(),
                Not => (a == 0).into(),
                Neg => -a,
                Abs => a.abs(),
                Clamp(low, high) => a.max(low.to_i128()).min(high.to_i128()),
                _ => a,
            };
        }
    }
}

impl Elementwise {
    fn on_numbers(&self, first: f64, second: f64) -> f64 {
        let (mut left, right) =
            if self.is_reversed { ([second], [first]) } else { ([first], [second]) };
        self.operation.on_floats(&mut left, &right);
        left[0]
    }

    pub fn compute(&self, inputs: &[InputBlock<'_>], output: &mut OutputBlock<'_>) -> Result {
        let types = || inputs.iter().map(|input| input.info.dtype);
        // A number beside an array is rounded to the precision of that array.
        let mut arrays =
            inputs.iter().enumerate().filter(|(at, it)| *at == 0 || !it.info.shape.is_empty());
        let operation = self.operation;
        if output.dtype().is_exact()
            && types().all(DType::is_exact)
            && types().any(|it| it.size() == 8)
        {
            self.compute_in(inputs, output, &|left, right| operation.on_integers(left, right))
        } else if output.dtype().fits_f32() && arrays.all(|(_, input)| input.info.dtype.fits_f32())
        {
            self.compute_in::<f32>(inputs, output, &|left, right| operation.on_floats(left, right))
        } else {
            self.compute_in::<f64>(inputs, output, &|left, right| operation.on_floats(left, right))
        }
    }

    fn compute_in<W: Working>(
        &self,
        inputs: &[InputBlock<'_>],
        output: &mut OutputBlock<'_>,
        work: &dyn Fn(&mut [W], &[W]),
    ) -> Result {
        let (dtype, mask) = (output.dtype(), all_valid(inputs, &output.shape)?);
        let [first, last] =
            [0, inputs.len() - 1].map(|at| Spread::of(&inputs[at].values, &output.shape));
        let (left, right) = if self.is_reversed { (last?, first?) } else { (first?, last?) };
        let [least, most] = dtype.range();
        let (least, past) = (W::from_f64(least), W::from_f64(most + 1.0));
        let (is_exact, is_checked) = (dtype.is_exact(), mask.is_some() || self.operation == Keep);
        let fits = |it: W| match is_exact {
            true => {
                (least <= it) & (it < past) & (Working::to_f64(it).trunc() == Working::to_f64(it))
            }
            false => Working::to_f64(it).abs() <= most,
        };
        let (mut a, mut b) = ([W::default(); CHUNK], [W::default(); CHUNK]);
        for (number, bytes) in output.bytes.chunks_mut(CHUNK * dtype.size()).enumerate() {
            let (start, len) = (number * CHUNK, bytes.len() / dtype.size());
            let (a, b) = (&mut a[..len], &mut b[..len]);
            left.load(start, a);
            if inputs.len() > 1 {
                right.load(start, b);
            }
            work(a, b);
            let mut all_fit = true;
            if (is_exact || is_checked) && !self.operation.is_test() {
                vectorized(
                    #[inline(always)]
                    || all_fit = a.iter().fold(true, |all, &it| all & fits(it)),
                );
            }
            for (at, result) in (start..).zip(&mut *a).filter(|(_, it)| !all_fit && !fits(**it)) {
                let mut before = [0.0_f64];
                left.load(at, &mut before);
                match mask.as_ref().is_none_or(|valid| valid.bytes()[at] != 0) {
                    _ if !is_exact && !before[0].is_finite() => {}
                    // An invalid element is no cause for an error, or for an infinity.
                    false if is_exact || !Working::to_f64(*result).is_nan() => {
                        *result = W::default()
                    }
                    true if is_exact || self.operation == Keep => {
                        let cure = if is_exact {
                            "`convert` the array to a wider type or a float first"
                        } else {
                            "`convert` the field to a wider float, or `normalize` it first"
                        };
                        bail!(Overflow, "{result:?} does not fit {dtype}; {cure}");
                    }
                    _ => {}
                }
            }
            W::store(a, dtype, bytes);
        }
        *output.valid = Some(mask);
        Ok(())
    }
}

impl Transform for Elementwise {
    built_in!("elementwise", Vec<AnyLazy>);

    fn check(&self) -> Result {
        if let Clamp(low, high) = self.operation {
            ensure!(
                low.to_f64() <= high.to_f64(),
                InvalidArgument,
                "cannot clamp from {low} to {high}"
            );
        }
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if self.operation.is_binary() { paired(dim) } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (operation, first, last) = (self.operation, &inputs[0], &inputs[inputs.len() - 1]);
        let count = 1 + usize::from(operation.is_binary());
        ensure!(inputs.len() == count, InvalidArgument, "`{}` takes {count} inputs", self.label());
        inputs.iter().try_for_each(|input| check_real(input, self.label()))?;
        check_mixable(inputs, [0, count - 1], !matches!(operation, Mul | Div))?;
        let dtype = match operation {
            _ if operation.is_test() => DType::Bool,
            _ if operation.is_curve() || operation == Div => first.dtype.float(),
            _ => first.dtype,
        };
        let mut info = paired_info(inputs)?.computed(dtype);
        let has_two = count == 2 && !last.shape.is_empty();
        let role = match first.meaning().role {
            _ if dtype == DType::Bool => Role::Classes,
            _ if operation.is_curve()
                || (has_two && (operation == Div || last.holds_quantities())) =>
            {
                Role::Quantities
            }
            Role::Unstated if first.dtype.is_exact() && !dtype.is_exact() => Role::Converted,
            role => role,
        };
        let bands = info.band_axis().map_or(1, |axis| info.shape[axis]);
        let meaning = info.meaning_mut();
        meaning.role = role;
        if dtype == DType::Bool {
            return Ok(info);
        }
        // Arithmetic with a number does not make unlike files alike.
        if !(has_two && operation == Div) {
            meaning.coding = first.meaning().coding.clone();
        }
        if !has_two
            && matches!(
                operation,
                Add | Sub | Mul | Div | Neg | Clamp(..) | Least | Greatest | Round
            )
        {
            let number = last.levels(0).map_or(0.0, |[number, _]| number);
            let moved = |level| {
                if matches!(operation, Add | Sub | Mul | Div | Neg) {
                    self.on_numbers(level, number)
                } else {
                    level
                }
            };
            let bands = if first.meaning().levels.len() > 1 { bands } else { 1 };
            let levels = (0..bands).map(|band| first.levels(band).map(|levels| levels.map(moved)));
            meaning.levels = levels.collect::<Option<_>>().unwrap_or_default();
            meaning.levels.retain(|[black, white]| (white - black).is_normal());
            meaning.is_picture = first.meaning().is_picture && !meaning.levels.is_empty();
        }
        Ok(info)
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        self.compute(input.0, &mut output.0)
    }

    fn label(&self) -> &'static str {
        match self.operation {
            Add => "add",
            Sub => "subtract",
            Mul => "multiply",
            Div => "divide",
            Pow => "pow",
            Least => "least",
            Greatest => "greatest",
            Eq => "eq",
            Ne => "ne",
            Lt => "lt",
            Le => "le",
            Gt => "gt",
            Ge => "ge",
            Not => "not",
            Neg => "negate",
            Abs => "abs",
            Floor => "floor",
            Ceil => "ceil",
            Round => "round",
            Clamp(..) => "clamp",
            Sqrt => "sqrt",
            Exp => "exp",
            Ln => "ln",
            Log2 => "log2",
            Log10 => "log10",
            Sin => "sin",
            Cos => "cos",
            Tanh => "tanh",
            Keep => "convert",
        }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        Some(
            self.on_numbers(given.first().copied()??.to_f64(), given.last().copied()??.to_f64())
                .into(),
        )
    }
}
