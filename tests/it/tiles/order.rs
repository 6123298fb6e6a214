//! Files that are listed one by one.

use super::*;
use crate::array_files::npy_bytes;
use patchframe::WarningKind;
use patchframe::ndarray::array;

fn put(folder: &Folder, number: u8) -> PathBuf {
    crate::rasters::put(folder.path(""), &format!("B{number}.npy"), npy_bytes(array![number]))
}

#[test]
fn the_order_given_is_kept_when_files_are_added_and_mended() -> Result {
    let folder = Folder::of([]);
    let paths = [4, 3, 2].map(|number| put(&folder, number));
    assert_eq!(Scan::along("dim_0").files(&paths)?.array().load()?, array![4_u8, 3, 2].into());

    std::fs::write(&paths[0], "cut short")?;
    let listed = [put(&folder, 1), paths[0].clone(), paths[1].clone()];
    Scan::along("dim_0").files(listed)?.array().save(folder.path("saved"))?;
    let broken = TileArray::open(folder.path("saved"))?;
    assert_eq!(gaps(&broken), [(1, 1)]);
    let mended =
        Scan::along("dim_0").adding_to(&broken).files([2, 4].map(|it| put(&folder, it)))?;
    assert_eq!(mended.array().load()?, array![1_u8, 4, 3, 2].into());
    Ok(())
}

#[test]
fn a_list_that_a_shell_has_sorted_gives_a_warning() -> Result {
    let folder = Folder::of([]);
    let paths = [1, 10, 2].map(|number| put(&folder, number));
    let archive = Scan::along("dim_0").files(&paths)?.into_array();
    assert_eq!(archive.load()?, array![1_u8, 10, 2].into());
    let [warning] = archive.info()?.warnings() else { panic!("expected one warning") };
    assert_eq!(warning.kind(), WarningKind::Order);
    assert!(Scan::along("dim_0").files(paths.iter().rev())?.array().info()?.warnings().is_empty());
    Ok(())
}
