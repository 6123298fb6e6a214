"""Writes the files beside it, whose samples count up from -40."""

from pathlib import Path

import numpy as np
import obspy
import segyio

HERE = Path(__file__).parent
VALUES = np.arange(-40, -1, dtype="f4")

header = {"network": "IU", "station": "COLA", "channel": "BHZ", "sampling_rate": 40, "starttime": "2020-02-01"}
obspy.Trace(VALUES, header).write(str(HERE / "obspy.sac"), "SAC")
segyio.tools.from_array2D(HERE / "segyio.sgy", VALUES.reshape(3, 13), dt=2000)
