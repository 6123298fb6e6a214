//! The layouts that fibre-optic (DAS) instruments write.

use super::OpenOptions;
use crate::error::{Error, Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// How an instrument lays out a recording. Each is read along `(Time, Distance)`.
///
/// ```
/// use patchframe::formats::Dialect;
///
/// assert_eq!("Terra15".parse::<Dialect>()?, Dialect::Terra15);
/// assert!("terra16".parse::<Dialect>().is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// ASN's OptoDAS, in HDF5.
    Asn,
    /// Febus, in HDF5.
    Febus,
    /// Terra15, in HDF5.
    Terra15,
    /// AP Sensing, in HDF5.
    ApSensing,
    /// The ProdML standard, in HDF5, which OptaSense, Silixa and Sintela write.
    ProdMl,
    /// Silixa's iDAS, in TDMS.
    Silixa,
    /// Xdas's own netCDF files, which hold values, a virtual dataset or a tile manifest. Their
    /// dimensions stay as they are stored. Where the time jumps there is a gap, so the array may be
    /// longer than it is in Xdas.
    Xdas,
}

impl Dialect {
    const ALL: [Self; 7] = [
        Self::Asn,
        Self::Febus,
        Self::Terra15,
        Self::ApSensing,
        Self::ProdMl,
        Self::Silixa,
        Self::Xdas,
    ];

    /// Its name in saved files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Asn => "asn",
            Self::Febus => "febus",
            Self::Terra15 => "terra15",
            Self::ApSensing => "apsensing",
            Self::ProdMl => "prodml",
            Self::Silixa => "silixa",
            Self::Xdas => "xdas",
        }
    }

    /// The name of the format that holds it.
    fn format(self) -> &'static str {
        if self == Self::Silixa { "tdms" } else { "hdf5" }
    }

    /// Refuses a dialect of another format.
    pub(super) fn check(self, format: &str) -> Result {
        let home = self.format();
        ensure!(home == format, InvalidArgument, "the dialect `{self}` is for `{home}` files");
        Ok(())
    }
}

impl OpenOptions {
    /// The instrument's layout inside the container. Without this or a
    /// [`variable`](Self::variable), a layout is recognised from the file.
    pub fn dialect(self, dialect: Dialect) -> Self {
        self.set("dialect", Some(dialect))
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(text)).ok_or_else(
            || {
                let names = Self::ALL.map(Self::name).join(", ");
                error!(InvalidArgument, "there is no dialect {text:?}; the dialects are {names}")
            },
        )
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
