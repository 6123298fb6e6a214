//! Archives of HDF5 files.

use super::*;
use patchframe::formats::Das;
use patchframe::ndarray::s;
use rust_hdf5::H5File;

/// 40 samples of 3 loci at 200 Hz from the sample `first` on, as ASN's interrogators write them.
fn write_asn(path: PathBuf, first: u16) -> PathBuf {
    let file = H5File::options().no_locking().create(&path).unwrap();
    let samples =
        (first..first + 40).flat_map(|row| (0..3).map(move |at| f32::from(10 * row + at)));
    let data = file.root_group().new_dataset::<f32>().shape([40, 3]).create("data").unwrap();
    data.write_raw(&samples.collect::<Vec<_>>()).unwrap();
    let header = file.create_group("header").unwrap();
    let start = (EPOCH / 1_000_000_000) as f64 + f64::from(first) / 200.0;
    for (name, number) in [("dt", 0.005), ("dx", 1.0), ("time", start)] {
        let field = header.new_dataset::<f64>().shape([1]).create(name).unwrap();
        field.write_raw(&[number]).unwrap();
    }
    file.close_no_sync().unwrap();
    path
}

#[derive(Schema)]
struct Site {
    strain: Lazy<f32, Fibre>,
}

#[test]
fn a_hole_between_files_does_not_stretch_the_time_step() {
    let folder = Folder::of([]);
    let paths = [write_asn(folder.path("a.h5"), 46), write_asn(folder.path("b.h5"), 0)];
    let typed = Scan::along("time").items(&Handle::new(Das::<f32>::default()).unwrap(), &paths);
    for scanned in [Scan::along("time").files(&paths), typed] {
        scanned.unwrap().array().save(folder.path("saved")).unwrap();
        let archive = TileArray::open(folder.path("saved")).unwrap();
        assert_eq!(archive.info().unwrap().sample_rate(), Some(200.try_into().unwrap()));
        assert_eq!(gaps(&archive), [(40, 46)]);

        let strain = archive.lazy::<f32, Fibre>().unwrap();
        let across = strain.slice(Seconds(0.19)..Seconds(0.24)).unwrap();
        assert_eq!(across.load().unwrap_err().kind(), patchframe::ErrorKind::OutOfBounds);
        let filled = across.fill(f32::NAN).load().unwrap();
        let wanted = "[381, 391, NaN, NaN, NaN, NaN, NaN, NaN, 461, 471]";
        assert_eq!(filled.slice(s![.., 1]).to_string(), wanted);

        let sites = Dataset::from_rows([Site { strain }]).unwrap();
        assert_eq!(starts(sites.windows(|c| c.strain, Grid::new(Time(16)))), [0, 16, 46, 62]);
    }
}
