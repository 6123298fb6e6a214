//! netCDF-3, and the names and lengths that netCDF-4 gives its variables.

use super::{clock, counting, fixture, open};
use crate::array_files::{Folder, assert_damage_is_survived};
use crate::instrument_files::{assert_reads, assert_refused, variable};
use crate::support::{fails, noise};
use patchframe::ErrorKind::{Format, InvalidArgument, Limit};
use patchframe::formats::{Formats, Hdf5};
use patchframe::ndarray::array;
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;

const KINDS: [&str; 3] = ["classic.nc3", "offset.nc3", "cdf5.nc3"];

#[test]
fn each_kind_reads_its_records_and_its_fixed_variables() -> Result {
    for path in KINDS.map(fixture) {
        assert_eq!(Formats::new().variables(&path)?, ["height", "rain", "time"]);
        assert_reads(&path, variable("rain"), None, &counting(&[7, 5, 3]));
        assert_reads(&path, variable("height"), None, &counting(&[5, 3]).mapv(f32::from));
        let rain = open(&path, "rain")?;
        assert_eq!(clock(&rain), ["1/3600", "2020-01-01T00:00:00Z"]);
        assert_eq!(rain.info()?.nodata(), Some(-32_767.0));
        assert_source_contract(Hdf5::<i16, (Time, Y, X)>::with(variable("rain")), [&*path]);
    }
    Ok(())
}

#[test]
fn a_stream_is_as_long_as_its_records_and_a_cut_file_is_refused() -> Result {
    let (folder, mut bytes) = (Folder::new(), std::fs::read(fixture(KINDS[0]))?);
    for len in [0, 3, 40, bytes.len() - 3] {
        let path = folder.write("cut.nc", &bytes[..len]);
        fails(open(&path, "rain"), Format, &["cut.nc"]);
    }
    bytes[4..8].fill(0xff);
    assert_reads(&folder.write("stream.nc", &bytes), variable("rain"), None, &counting(&[7, 5, 3]));
    bytes[4] = 0x7f;
    assert_refused(&folder.write("long.nc", &bytes), variable("rain"), Format, "cut short");
    bytes[16] = 0x7f;
    assert_refused(&folder.write("name.nc", &bytes), variable("rain"), Limit, "name");
    Ok(())
}

#[test]
fn damage_anywhere_is_survived() -> Result {
    let folder = Folder::new();
    for (name, array, step) in
        [(KINDS[0], "rain", 1), (KINDS[2], "rain", 1), ("virtual.h5", "v", 9)]
    {
        let bytes = std::fs::read(fixture(name))?;
        assert_damage_is_survived("damaged.nc", &bytes, (0..bytes.len()).step_by(40 * step));
        for at in (0..bytes.len()).step_by(step) {
            let mut damaged = bytes.clone();
            damaged[at] = (noise(at) * 256.0) as u8;
            let path = folder.write("damaged.nc", damaged);
            let small = |cell: &_| {
                patchframe::source::AnyLazy::shape(cell)
                    .is_ok_and(|it| it.iter().all(|len| *len < 99))
            };
            let read = open(&path, array).and_then(|it| small(&it).then(|| it.load()).transpose());
            assert!(read.err().is_none_or(|error| error.file().is_some()), "{name} at {at}");
        }
    }
    Ok(())
}

#[test]
fn variables_have_the_names_and_lengths_that_netcdf_gives_them() -> Result {
    let path = fixture("names.nc");
    assert_eq!(Formats::new().variables(&path)?, ["depth", "short", "w"]);
    assert_eq!(open(&path, "depth")?.load()?, array![5_f32, 10.0, 20.0].into());
    assert_eq!(open(&path, "short")?.load()?, array![7_i16, -32_767, -32_767].into());
    assert_eq!(open(&path, "w")?.info()?.dims().collect::<Vec<_>>(), ["w", "depth"]);
    fails(open(&path, "obs"), InvalidArgument, &["no array \"obs\""]);

    let released = r#"{"id": 1, "name": "hdf5", "reach": "Portable", "recipe": {"options": {"variable": "short"}}}"#;
    let released = Formats::new().reopen(&serde_json::from_str(released).unwrap(), &path)?;
    assert_eq!((released.load()?, released.info()?.nodata()), (array![7_i16].into(), None));
    Ok(())
}
