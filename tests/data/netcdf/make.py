"""Writes the files beside it with netCDF4 and Xdas 0.2.10, which needs h5netcdf 1.8. The tests know their values."""

import os
import shutil
import tempfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import xdas

HERE = Path(__file__).resolve().parent
START = np.datetime64("2024-01-01T00:00:00.123456789")


def classic() -> None:
    for name, kind in [("classic", "CLASSIC"), ("offset", "64BIT_OFFSET"), ("cdf5", "64BIT_DATA")]:
        with netCDF4.Dataset(HERE / f"{name}.nc3", "w", format=f"NETCDF3_{kind}") as file:
            for dim, size in [("time", None), ("y", 5), ("x", 3)]:
                file.createDimension(dim, size)
            time = file.createVariable("time", "f8", ("time",))
            time.units = "hr since 2020-1-1 6:00 +06:00"
            time[:] = np.arange(7)
            file.createVariable("rain", "i2", ("time", "y", "x"))[:] = np.arange(105).reshape(7, 5, 3)
            file.createVariable("height", "f4", ("y", "x"))[:] = np.arange(15).reshape(5, 3)


def names() -> None:
    with netCDF4.Dataset(HERE / "names.nc", "w") as file:
        for dim, size in [("obs", None), ("depth", 3), ("w", 2)]:
            file.createDimension(dim, size)
        file.createVariable("depth", "f4", ("obs",), chunksizes=(2,))[:] = [5, 10, 20]
        file.createVariable("short", "i2", ("obs",), chunksizes=(2,))[:1] = 7
        file.createVariable("w", "i2", ("w", "depth"))[:] = 2


def recordings() -> None:
    """Parts 0, 1 and 3 of a recording at 250 Hz, in a folder that is gone when they are read."""
    os.makedirs("xdas/parts")
    for part in (0, 1, 3):
        first = START + np.timedelta64(40 * part, "ms")
        time = {"tie_indices": [0, 9], "tie_values": [first, first + np.timedelta64(36, "ms")]}
        distance = {"tie_indices": [0, 4], "tie_values": [10.0, 18.0]}
        values = np.arange(50 * part, 50 * part + 50, dtype="i2").reshape(10, 5)
        xdas.DataArray(values, {"time": time, "distance": distance}).to_netcdf(f"xdas/parts/{part}.nc")
    xdas.open_mfdataarray("xdas/parts/*.nc").to_netcdf("xdas/virtual.nc")
    tiles = xdas.open_mfdataarray("xdas/parts/*.nc", engine="xdas", vtype="tiles")
    tiles[2:, ::2].transpose("distance", "time").to_netcdf("xdas/tiles.nc")
    time = {"tie_values": [START, START + np.timedelta64(120, "ms")], "tie_lengths": [20, 10]}
    runs = {"time": {**time, "sampling_interval": np.timedelta64(4, "ms")}, "distance": 10.0 + 2 * np.arange(5)}
    values = xdas.open_dataarray("xdas/virtual.nc").values
    xdas.DataArray(values, runs, name="strain").to_netcdf("xdas/values.nc")
    shutil.copytree("xdas", HERE / "xdas", dirs_exist_ok=True)


def virtual() -> None:
    """Its source is in the same file, so that a fuzzer reaches it."""
    with h5py.File(HERE / "virtual.h5", "w") as file:
        layout = h5py.VirtualLayout((3, 8), "f4")
        source = h5py.VirtualSource(".", file.create_dataset("a", data=np.arange(4, dtype="i2")).name, (4,))
        layout[0, ::2], layout[2, 1:3] = source, source[::3]
        file.create_virtual_dataset("v", layout, fillvalue=-1)


if __name__ == "__main__":
    classic()
    names()
    virtual()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        recordings()
