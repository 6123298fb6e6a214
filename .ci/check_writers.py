"""Runs the shared comparison with reference writers: `check_writers.py CLI FOLDER SCRIPT`.

One expectation is corrected. GDAL reads the nodata value `-nan(ind)`, which is how Windows prints NaN, as 0.
That would hide every true zero, so NaN is expected.
"""

import math
import runpy
import sys
from collections.abc import Iterator
from typing import Any

script = runpy.run_path(sys.argv.pop(3))
as_gdal_reads_them = script["tiff_nodata"]


def tiff_nodata() -> Iterator[dict[str, Any]]:
    for case in as_gdal_reads_them():
        if case["path"].endswith("_nan_ind_.tif"):
            case["info"]["nodata"] = math.nan
        yield case


script["CASES"][script["CASES"].index(as_gdal_reads_them)] = tiff_nodata
script["main"]()
