//! The trait that a step implements.

use super::{Along, Input, LazyArray, Needs, Output, StepInput};
use crate::array::Fill;
use crate::error::{Result, ensure, error};
use crate::schema::Kind;
use crate::source::derived::{AnyStep, AnyTransform, Habits, InputBlock, OutputBlock};
use crate::source::{ArrayInfo, Capability, Descriptor, Reach, Role};
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

/// A step from lazy arrays to a lazy array. The value itself holds its parameters.
///
/// Write [`run`](Self::run), and say in [`along`](Self::along) how little of the input it needs.
/// The library then reads only that, carries slices and validity over the step, and saves it with
/// its dataset. Apply it with [`step`](super::Steps::step), and check it with
/// [`assert_transform_contract`](crate::testing::assert_transform_contract).
///
/// ```
/// use patchframe::Transform;
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::source::Runtime;
/// use patchframe::transform::{Along, Input, Output};
///
/// /// Each sample less the one before it.
/// struct Difference;
///
/// impl Transform for Difference {
///     const NAME: &str = "example.difference";
///     type Capability = Runtime;
///     type Input = Lazy<i32, Time>;
///     type Output = Lazy<i32, Time>;
///
///     fn along(&self, _dim: &str) -> Along {
///         Along::Near(1)
///     }
///
///     fn run(&self, input: Input<Self::Input>, mut output: Output<Self::Output>) -> Result {
///         let samples = input.values();
///         for (at, result) in output.values().indexed_iter_mut() {
///             *result = samples[at] - samples[at.saturating_sub(1)];
///         }
///         Ok(())
///     }
/// }
///
/// let squares = Lazy::<i32, Time>::from_array(array![0, 1, 4, 9]);
/// assert_eq!(squares.slice(Time(2)..)?.step(Difference)?.load()?, array![3, 5]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Transform: Sized + Send + Sync + 'static {
    /// Identifies this kind of step in saved files.
    const NAME: &'static str;
    #[doc(hidden)]
    const HABITS: Habits = Habits::USUAL;
    /// [`Runtime`](crate::source::Runtime), or [`Portable`](crate::source::Portable) for a step
    /// that can be saved and sent to a cluster.
    type Capability: Capability<Self>;
    /// An array, a `Vec` of them, or a tuple of an array and further arrays or numbers.
    /// [`AnyLazy`](crate::source::AnyLazy) takes an array of any type.
    type Input: StepInput;
    /// The result. From `AnyLazy` to `AnyLazy`, a step keeps the type of the array that it is given.
    type Output: LazyArray;

    /// Refuses parameters that make no sense. It is asked when the step is applied or loaded.
    ///
    /// # Errors
    /// If a parameter makes no sense.
    fn check(&self) -> Result {
        Ok(())
    }

    /// How the result depends on the inputs along the dimension of this name.
    #[allow(unused_variables)]
    fn along(&self, dim: &str) -> Along {
        Along::Whole
    }

    /// The shape, place and meaning of the result. By default it lies where the first input does,
    /// and holds new values. Its element type is set from [`Output`](Self::Output).
    ///
    /// # Errors
    /// If the inputs do not suit the step, or each other.
    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_grids(inputs)?;
        Ok(inputs[0].computed(inputs[0].dtype))
    }

    /// Narrows what is read along the dimensions that are `Mapped` or `Stretched`.
    ///
    /// # Errors
    /// If it names an input or a dimension that is not there.
    #[allow(unused_variables)]
    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        Ok(())
    }

    /// Writes every element of `output`, which is not empty.
    ///
    /// # Errors
    /// If it cannot. The library names the row, the field and the file.
    fn run(&self, input: Input<'_, Self::Input>, output: Output<'_, Self::Output>) -> Result;

    /// How many elements of the first input, along both `Y` and `X`, may be merged into one before
    /// the step sees them. Above 1, a whole file that has overviews is read from the smallest that
    /// suits, and the step is given that one's header.
    ///
    /// # Errors
    /// As for [`info`](Self::info).
    #[allow(unused_variables)]
    fn coarsening(&self, inputs: &[ArrayInfo]) -> Result<f64> {
        Ok(1.0)
    }

    /// What messages call it.
    #[doc(hidden)]
    fn label(&self) -> &'static str {
        Self::NAME.strip_prefix("patchframe.").unwrap_or(Self::NAME)
    }

    /// What pads the result, from the [`fill`](crate::Lazy::fill) that each input was given.
    #[allow(unused_variables)]
    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        None
    }

    /// Whether the result holds the very elements of the first input, which is then read directly.
    #[allow(unused_variables)]
    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        false
    }
}

/// Refuses inputs that lie differently along a dimension that they share. One of length 1 stands
/// for every position.
pub fn check_grids(inputs: &[ArrayInfo]) -> Result {
    let Some((first, others)) = inputs.split_first() else { return Ok(()) };
    for (at, other) in (1..).zip(others) {
        let is_shared = |dim: &&str| match (first.length(dim), other.length(dim)) {
            (Ok(own), Ok(theirs)) => own == theirs || (own != 1 && theirs != 1),
            _ => false,
        };
        let dims: Vec<_> =
            first.dims().filter(|dim| other.axis(dim).is_some()).filter(is_shared).collect();
        if let Some(how) = first.grid_difference(other, &dims)? {
            return Err(error!(Shape, "{how}").between([0, at]));
        }
    }
    Ok(())
}

/// Refuses to compute with complex numbers.
pub fn check_real(input: &ArrayInfo, step: &str) -> Result {
    ensure!(
        !input.dtype.is_complex(),
        Unsupported,
        "`{step}` takes real numbers, not {}",
        input.dtype
    );
    Ok(())
}

/// Refuses to treat classes as quantities.
pub fn check_not_classes(input: &ArrayInfo, step: &str) -> Result {
    ensure!(
        !input.holds_classes(),
        InvalidArgument,
        "the array holds classes, so `{step}` has no meaning for it"
    );
    check_real(input, step)
}

struct Erased<T> {
    step: T,
    /// Augmentation makes steps for every row, and never saves them.
    descriptor: OnceLock<Descriptor>,
}

pub fn erased<T: Transform>(step: T) -> Result<AnyStep> {
    step.check()?;
    Ok(AnyStep(Arc::new(Erased { step, descriptor: OnceLock::new() })))
}

pub type Reopen = fn(&Descriptor) -> Result<AnyStep>;

pub fn reopen<T: Transform>(descriptor: &Descriptor) -> Result<AnyStep> {
    erased(descriptor.remake::<T, T::Capability>()?)
}

impl<T: Transform> AnyTransform for Erased<T> {
    fn label(&self) -> &'static str {
        self.step.label()
    }

    fn descriptor(&self) -> &Descriptor {
        self.descriptor.get_or_init(|| match T::Capability::recipe(&self.step) {
            Ok(recipe) => Descriptor::new(T::NAME, T::Capability::REACH, recipe),
            Err(_) => Descriptor::new(T::NAME, Reach::Runtime, None),
        })
    }

    fn habits(&self) -> Habits {
        T::HABITS
    }

    fn along(&self, dim: &str) -> Along {
        self.step.along(dim)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        T::Input::check(inputs).map_err(|error| error.about(format_args!("`{}`", self.label())))?;
        let mut info = self.step.info(inputs)?;
        if let Kind::Array(Some(declared)) = <T::Output as crate::Value>::kind() {
            if info.dtype != declared.dtype {
                info = info.computed(declared.dtype);
            }
            if declared.holds_classes {
                info.meaning_mut().role = Role::Classes;
            }
            let fits = info.check_declared(declared.dtype, &declared.dims);
            fits.map_err(|error| error.about(format_args!("the `info` of `{}`", self.label())))?;
        }
        Ok(info)
    }

    fn coarsening(&self, inputs: &[ArrayInfo]) -> Result<f64> {
        T::Input::check(inputs).map_or(Ok(1.0), |()| self.step.coarsening(inputs))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        self.step.needs(needs)
    }

    fn run(&self, inputs: &[InputBlock<'_>], output: &mut OutputBlock<'_>) -> Result {
        self.step.run(Input(inputs, PhantomData), Output(output.reborrow(), PhantomData))
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        self.step.fill(given)
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        self.step.is_identity(inputs, result)
    }
}
