//! How far a source or an operator can travel.

use crate::error::{Error, ErrorKind, Result, bail};
use crate::util::sealed::Sealed;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How far a source or an operator of type `T` can travel. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot claim to be `{Self}`",
    note = "`Portable` needs `Serialize` and `Deserialize`; `Reopenable` needs `Clone`"
)]
pub trait Capability<T>: Sealed {
    /// This capability, as a value.
    const REACH: Reach;

    /// The recipe from which another process can make `value`.
    #[doc(hidden)]
    fn recipe(_value: &T) -> Result<Option<Value>> {
        Ok(None)
    }

    #[doc(hidden)]
    fn from_recipe(_recipe: &Value) -> Result<T> {
        bail!(Unsaveable, "`{}` is not portable", std::any::type_name::<T>())
    }

    /// A fresh equivalent of `value` in this process.
    #[doc(hidden)]
    fn reopen(value: &T) -> Result<T>;
}

/// A [`Capability`], known at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reach {
    /// See [`Runtime`].
    Runtime,
    /// See [`Reopenable`].
    Reopenable,
    /// See [`Portable`].
    Portable,
}

/// Usable only as the live value.
#[derive(Debug)]
pub enum Runtime {}
/// A clone is a fresh, equivalent value within this process.
#[derive(Debug)]
pub enum Reopenable {}
/// Serialises to a recipe that another process can reopen.
#[derive(Debug)]
pub enum Portable {}

impl Sealed for Runtime {}
impl<T> Capability<T> for Runtime {
    const REACH: Reach = Reach::Runtime;

    fn reopen(_value: &T) -> Result<T> {
        let name = std::any::type_name::<T>();
        bail!(Unsaveable, "`{name}` declares `Runtime`, so it cannot be reopened")
    }
}

impl Sealed for Reopenable {}
#[diagnostic::do_not_recommend]
impl<T: Clone> Capability<T> for Reopenable {
    const REACH: Reach = Reach::Reopenable;

    fn reopen(value: &T) -> Result<T> {
        Ok(value.clone())
    }
}

fn to_recipe(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| Error::caused(ErrorKind::Unsaveable, cause))
}

impl Sealed for Portable {}
#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Capability<T> for Portable {
    const REACH: Reach = Reach::Portable;

    fn recipe(value: &T) -> Result<Option<Value>> {
        to_recipe(value).map(Some)
    }

    fn from_recipe(recipe: &Value) -> Result<T> {
        T::deserialize(recipe).map_err(|cause| Error::caused(ErrorKind::Format, cause))
    }

    fn reopen(value: &T) -> Result<T> {
        Self::from_recipe(&to_recipe(value)?)
    }
}
