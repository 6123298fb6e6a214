//! Writing arrays to a store.

use patchframe::ndarray::{Array2, s};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::store::{ArrayStore, NpyStore};

type Sound = Lazy<f32, (Channel, Time)>;

#[derive(Schema)]
struct Clip {
    span: Option<Slice<Time>>,
    #[patchframe(slice_by = span)]
    sound: Option<Sound>,
}

fn samples(len: usize) -> Array2<f32> {
    Array2::from_shape_fn((2, len), |(channel, time)| (channel * len + time) as f32)
}

fn clips(len: usize, spans: &[Option<(i64, i64)>]) -> Result<Dataset<Clip>> {
    let source =
        InMemory::new().with_info(samples(len), ItemInfo::new((2, len)).rate(10, Seconds)?)?;
    let sound: Sound = Handle::new(source)?.item(0_u64);
    let span = |(start, stop)| Slice::new(Time(start)..Time(stop)).unwrap();
    Dataset::from_rows(
        spans.iter().map(|bounds| Clip { span: bounds.map(span), sound: Some(sound.clone()) }),
    )
}

fn keeps_values_rates_and_nulls(store: &dyn ArrayStore, len: usize) -> Result {
    let stored =
        clips(len, &[Some((3, len as i64)), None, Some((5, 5))])?.offload(|c| c.sound, store)?;
    assert!(stored.couplings().is_empty());
    let sound = stored.row(0)?.sound.unwrap();
    assert!(sound.load()? == samples(len).slice(s![.., 3..]));
    assert_eq!(sound.slice(Seconds(0.1)..Seconds(0.3))?.load()?, samples(len).slice(s![.., 4..6]));
    assert!(stored.row(1)?.sound.is_none());
    assert_eq!(stored.row(2)?.sound.unwrap().load()?.shape(), [2, 0]);
    Ok(())
}

#[test]
fn offloaded_patches_go_back_into_their_struct_and_are_not_cut_twice() -> Result {
    let (folder, clips) = (tempfile::tempdir()?, clips(10, &[Some((1, 9))])?);
    let due = clips.column(|c| c.sound)?;
    let stored = clips.offload(|c| c.sound, &NpyStore::new(folder.path().join("arrays")))?;
    assert_eq!(stored.select::<Clip>()?.erase()?.narrow::<Clip>()?.column(|c| c.sound)?, due);
    #[cfg(feature = "parquet")]
    {
        stored.save(folder.path().join("rows"))?;
        let loaded = Dataset::<Erased>::load(folder.path().join("rows"))?;
        assert_eq!(loaded.narrow::<Clip>()?.column(|c| c.sound)?, due);
    }
    let other =
        stored.assign(|c| c.span.set(Slice::new(Time(0)..Time(2)).ok()))?.select::<Clip>()?;
    assert_eq!(other.column(|c| c.sound)?, [Some(samples(10).slice(s![.., 1..3]).to_owned())]);
    Ok(())
}

#[test]
fn npy_keeps_values_rates_and_nulls() -> Result {
    let folder = tempfile::tempdir()?;
    keeps_values_rates_and_nulls(&NpyStore::new(folder.path().join("new")), 10)
}

#[cfg(feature = "zarr")]
#[test]
fn zarr_keeps_them_across_chunks() -> Result {
    let folder = tempfile::tempdir()?;
    keeps_values_rates_and_nulls(&patchframe::store::ZarrStore::new(folder.path()), 530_000)
}

#[test]
fn nothing_is_overwritten_and_a_failure_leaves_nothing() -> Result {
    let folder = tempfile::tempdir()?;
    let store = NpyStore::new(folder.path());
    let first = clips(10, &[Some((0, 2))])?.offload(|c| c.sound, &store)?;
    let _second = clips(10, &[Some((4, 8))])?.offload(|c| c.sound, &store)?;
    let error =
        clips(10, &[Some((0, 2)), Some((8, 12))])?.offload(|c| c.sound, &store).unwrap_err();
    assert_eq!((error.row(), error.field()), (Some("1"), Some("sound")));
    assert_eq!(folder.path().read_dir()?.count(), 2);
    assert_eq!(first.row(0)?.sound.unwrap().load()?, samples(10).slice(s![.., ..2]));
    Ok(())
}

#[test]
fn a_patch_keeps_its_place_on_the_ground() -> Result {
    #[derive(Schema)]
    struct Patch {
        pixels: Lazy<f32, (Y, X)>,
    }
    let info = ItemInfo::<(Y, X)>::new((2, 4)).geotransform([500.0, 10.0, 0.0, 900.0, 0.0, -10.0]);
    let scene = Handle::new(InMemory::new().with_info(samples(4), info)?)?.item(0_u64);
    let patches = Dataset::from_rows([Patch { pixels: scene.slice((Y(1)..Y(2), X(2)..X(4)))? }])?;
    let folder = tempfile::tempdir()?;
    let pixels = patches.offload(|c| c.pixels, &NpyStore::new(folder.path()))?.row(0)?.pixels;
    assert_eq!(pixels.info()?.geotransform(), Some([520.0, 10.0, 0.0, 890.0, 0.0, -10.0]));
    Ok(())
}
