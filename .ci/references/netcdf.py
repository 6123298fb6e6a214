"""Compares netCDF-3, CF times and HDF5's links with netCDF4, SciPy, cftime and h5py."""

import warnings
from pathlib import Path
from typing import Any

import cftime
import h5py
import netCDF4
import numpy as np
import scipy.io
import xarray
from comparison import Comparison

warnings.simplefilter("ignore")
check = Comparison()


def against_netcdf4(path: Path) -> None:
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        for name, variable in file.variables.items():
            if variable.dtype.kind != "S":
                check.array(path, variable[...], "--variable", name, windows=variable.ndim > 1)


def netcdf() -> None:
    kinds: list[Any] = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
    for kind in kinds:
        wide = ["u1", "u2", "u4", "i8", "u8"] if kind.endswith("DATA") else []
        # The records of a lone variable are not padded.
        for types in [["i1", "i2", "i4", "f4", "f8", "S1", *wide], ["i2"]]:
            path = check.folder / f"{kind}_{len(types)}.nc"
            with netCDF4.Dataset(path, "w", format=kind) as file:
                for dim, size in [("record", None), ("y", 5), ("x", 7)]:
                    file.createDimension(dim, size)
                file.createVariable("one", "f8", ())[...] = 2.5
                file.createVariable("y", "i2", ("x", "y"))[:] = check.random.integers(99, size=(7, 5))
                for at, code in enumerate(types):
                    values = check.random.integers(9, size=(9 - at % 3, 5, 7)).astype(code)
                    file.createVariable(code, code, ("record", "y", "x"))[: len(values)] = values
            against_netcdf4(path)
    for version in (1, 2):
        path = check.folder / f"scipy_{version}.nc"
        with scipy.io.netcdf_file(path, "w", version=version) as file:
            file.createDimension("record", None)
            file.createDimension("x", 3)
            for code in "bh"[:version]:
                file.createVariable(code, code, ("record", "x"))[:] = check.random.integers(99, size=(5, 3))
        against_netcdf4(path)


def clocks() -> None:
    for at in range(12):
        year, month, day = (int(check.random.integers(1, top)) for top in (2000, 13, 29))
        unit, step = [("days", 86400), ("hours", 3600), ("min", 60)][at % 3]
        units = f"{unit} since {year}-{month}-{day} 3:04:05 {['', '+05:30', '-08:00', 'UTC'][at % 4]}".strip()
        calendar = ["standard", "proleptic_gregorian"][at % 2]
        first = np.floor(cftime.date2num(cftime.datetime(2010, 1, 1, calendar=calendar), units, calendar))
        # Half of them are the coordinate of a dimension with another name.
        dim = ["stamp", "obs"][at % 2]
        times = xarray.Variable(dim, first + np.arange(5), {"units": units, "calendar": calendar})
        data: Any = xarray.Dataset({"v": (dim, np.arange(5.0))}, {"stamp": times})
        path = check.folder / f"clock_{at}.{'zarr' if at >= 8 else 'nc'}"
        if at >= 8:
            data.to_zarr(path, mode="w", zarr_format=2 + at // 10)
        else:
            data.to_netcdf(path, engine=["scipy", "netcdf4", "h5netcdf"][at % 3])
        found = check.inspect(path, "--variable", "v")
        right = (cftime.num2date(first, units, calendar).isoformat() + "Z", 1 / step)
        check.expect((found.get("start_time"), found.get("sample_rate")) == right, f"{units}: {found}, not {right}")


def links() -> None:
    (check.folder / "parts").mkdir(exist_ok=True)
    for at in range(3):
        with h5py.File(check.folder / f"parts/{at}%.h5", "w") as file:
            values = check.random.integers(999, size=(12, 10)).astype(">i2" if at else "<i2")
            file.create_dataset("group/data", data=values, compression="gzip" if at == 1 else None)
    sources = [h5py.VirtualSource(f"parts/{at}%%.h5", "group/data", (12, 10), "i2") for at in range(3)]
    for version in ("earliest", "latest"):
        path = check.folder / f"links_{version}.h5"
        stacked, woven, cut = (
            h5py.VirtualLayout(*it) for it in [((4, 12, 10), "i2"), ((36, 10), "i2"), ((9, 30), "f4")]
        )
        for at, source in enumerate(sources):
            stacked[at], woven[at::3] = source, source
            cut[at : at + 4, 8 * at : 8 * at + 10 : 2] = source[1::3, 2:7]
            cut[8, 10 * at : 10 * at + 10] = source[at]
        with h5py.File(path, "w", libver=version) as file:
            for name, layout in [("stacked", stacked), ("woven", woven), ("cut", cut)]:
                file.create_virtual_dataset(name, layout, fillvalue=-7)
            file["linked"] = h5py.ExternalLink("parts/1%.h5", "/group")
            file["soft"] = h5py.SoftLink("/linked/data")
        check.expect(check.inspect(path)["variables"] == ["cut", "linked/data", "stacked", "woven"], "the listing")
        with h5py.File(path) as file:
            for name in ["stacked", "woven", "cut", "linked/data", "soft"]:
                check.array(path, file[name][()], "--variable", name)


netcdf()
clocks()
links()
check.finish()
