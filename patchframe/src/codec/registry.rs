//! Finds a codec by what a file calls it.

use super::Id::{Hdf5, Tiff, Zarr};
use super::{Codec, Id, Setup};
use crate::error::{Result, bail, ensure};
use parking_lot::RwLock;
use std::any::{TypeId, type_name};

/// Gives `None` if there is nothing to undo.
type Make = fn(&Setup<'_>) -> Result<Option<Box<dyn Codec>>>;

fn make<C: Codec>(setup: &Setup<'_>) -> Result<Option<Box<dyn Codec>>> {
    Ok(Some(Box::new(C::new(setup)?)))
}

#[derive(Clone, Copy)]
enum Support {
    Built(Make),
    /// The cargo feature that is off.
    #[allow(dead_code, reason = "all may be on")]
    Needs(&'static str),
    Lacking,
}
use Support::{Built, Lacking, Needs};

macro_rules! behind {
    ($feature:literal, $codec:ty) => {{
        #[cfg(feature = $feature)]
        let support = Built(make::<$codec>);
        #[cfg(not(feature = $feature))]
        let support = Needs($feature);
        support
    }};
}

/// Our codecs, and those that we can only name.
#[rustfmt::skip]
const KNOWN: &[(&str, &[Id<'static>], Support)] = &[
    ("deflate", &[Tiff(8), Tiff(32946), Hdf5(1), Zarr("zlib"), Zarr("gzip")], Built(make::<super::inflate::Deflate>)),
    #[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
    ("zstd", &[Tiff(50000), Tiff(34926), Hdf5(32015), Zarr("zstd")], Built(make::<super::zstd::Zstd>)),
    ("LZW", &[Tiff(5), Zarr("imagecodecs_lzw")], behind!("tiff", super::lzw::Lzw)),
    ("PackBits", &[Tiff(32773), Zarr("imagecodecs_packbits")], behind!("tiff", super::packbits::PackBits)),
    ("JPEG", &[Tiff(7)], behind!("jpeg", super::jpeg::Jpeg)),
    #[cfg(any(feature = "hdf5", feature = "zarr"))]
    ("LZ4", &[Hdf5(32004), Zarr("lz4")], Built(make::<super::lz4::Lz4>)),
    ("LZF", &[Hdf5(32000)], behind!("hdf5", super::lzf::Lzf)),
    #[cfg(any(feature = "hdf5", feature = "zarr"))]
    ("Blosc", &[Hdf5(32001), Zarr("blosc")], Built(make::<super::blosc::Blosc>)),
    #[cfg(any(feature = "hdf5", feature = "zarr"))]
    ("shuffle", &[Hdf5(2), Zarr("shuffle")], Built(make::<super::shuffle::Shuffle>)),
    #[cfg(any(feature = "hdf5", feature = "zarr"))]
    ("bitshuffle", &[Hdf5(32008), Zarr("imagecodecs_bitshuffle")], Built(make::<super::bitshuffle::Bitshuffle>)),
    #[cfg(any(feature = "hdf5", feature = "zarr"))]
    ("checksum", super::checksums::IDS, Built(make::<super::checksums::Checksum>)),
    ("rounding", &[Hdf5(32022), Hdf5(32023), Zarr("bitround")], Built(|_| Ok(None))),
    #[cfg(feature = "zarr")]
    ("cast", &[Zarr("astype"), Zarr("quantize")], Built(super::cast::unless_idle)),
    ("base 64", &[Zarr("base64")], behind!("zarr", super::base64::Base64)),
    ("delta", &[Zarr("delta")], behind!("zarr", super::delta::Delta)),
    ("fixed scale-offset", &[Zarr("fixedscaleoffset")], behind!("zarr", super::fixed_scale_offset::FixedScaleOffset)),
    ("packed booleans", &[Zarr("packbits")], behind!("zarr", super::booleans::Booleans)),
    ("bzip2", &[Hdf5(307), Zarr("bz2")], behind!("bzip2", super::bzip2::Bzip2)),
    ("CCITT fax", &[Tiff(2), Tiff(3), Tiff(4)], behind!("fax", super::fax::Fax)),
    ("LERC", &[Tiff(34887), Zarr("imagecodecs_lerc")], behind!("lerc", super::lerc::Lerc)),
    ("LZMA", &[Tiff(34925), Zarr("lzma")], behind!("lzma", super::lzma::Lzma)),
    ("scale-offset", &[Hdf5(6)], behind!("scale-offset", super::scale_offset::ScaleOffset)),
    ("szip", &[Hdf5(4)], behind!("szip", super::szip::Szip)),
    ("WebP", &[Tiff(50001), Tiff(34927), Zarr("imagecodecs_webp")], behind!("webp", super::webp::WebP)),
    ("Blosc 2", &[Hdf5(32026)], Lacking),
    ("JPEG 2000", &[Tiff(33003), Tiff(33004), Tiff(33005), Tiff(34712)], Lacking),
    ("JPEG XL", &[Tiff(50002), Tiff(52546)], Lacking),
    ("n-bit", &[Hdf5(5)], Lacking),
    ("old-style JPEG", &[Tiff(6)], Lacking),
    ("SZ", &[Hdf5(32017), Hdf5(32024)], Lacking),
    ("ZFP", &[Hdf5(32013), Zarr("zfpy")], Lacking),
];

struct Registered {
    id: Id<'static>,
    codec: TypeId,
    name: &'static str,
    make: Make,
}

static REGISTERED: RwLock<Vec<Registered>> = RwLock::new(Vec::new());

/// Makes `C` the codec of these `ids` in this process, in place of any that is built in.
///
/// It serves every array that is opened afterwards, also through a saved dataset or an archive.
/// Those record no codec, so each program that reads them registers it, as does each executor of a
/// cluster. [The module](super) has an example.
///
/// # Errors
///
/// If another type was registered under one of the `ids`. None is then registered.
pub fn register<C: Codec>(ids: &[Id<'static>]) -> Result {
    let (mut all, codec, name) = (REGISTERED.write(), TypeId::of::<C>(), type_name::<C>());
    let ids = || ids.iter().map(|id| id.plain());
    for Registered { id, name: other, .. } in all.iter().filter(|it| it.codec != codec) {
        ensure!(ids().all(|it| it != *id), Conflict, "{id} is `{other}`, and cannot be `{name}`");
    }
    all.retain(|it| ids().all(|id| id != it.id));
    all.extend(ids().map(|id| Registered { id, codec, name, make: make::<C> }));
    Ok(())
}

/// The codec that `setup` names, or `None` if it leaves nothing to undo.
pub fn find(setup: &Setup<'_>) -> Result<Option<Box<dyn Codec>>> {
    const ADVICE: &str = "is not supported; `codec::register` adds a codec";
    let id = setup.id();
    let own = REGISTERED.read().iter().find(|it| it.id == id).map(|it| it.make);
    match (own, KNOWN.iter().find(|(_, ids, _)| ids.contains(&id))) {
        (Some(make), _) | (None, Some(&(_, _, Built(make)))) => {
            make(setup).map_err(|error| error.about(id))
        }
        (None, Some((name, _, Needs(feature)))) => {
            bail!(Unsupported, "{id} ({name}) needs the cargo feature `{feature}`")
        }
        (None, Some((name, _, Lacking))) => bail!(Unsupported, "{id} ({name}) {ADVICE}"),
        (None, None) => bail!(Unsupported, "{id} {ADVICE}"),
    }
}
