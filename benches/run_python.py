"""`run_python.py WORKLOAD DATA [NAME=VALUE...]`: one pipeline as far as torch tensors. `run-python` builds its module."""

import json
import os
import sys
import time
from pathlib import Path

import torch
import workloads
from sketch import sketch


def outputs(batch: object) -> list[torch.Tensor]:
    """Those that the peers give too, which have no `starts`."""
    if isinstance(batch, tuple):
        return list(batch[:2] if hasattr(batch, "starts") else batch)
    assert isinstance(batch, torch.Tensor)
    return [batch]


def main(workload: str, data: Path, rules: list[str]) -> None:
    os.environ["RAYON_NUM_THREADS"] = dict(rule.partition("=")[::2] for rule in rules).get("workers", "2")
    torch.set_num_threads(1)
    loader = getattr(workloads, workload)
    check = sketch([output.numpy() for output in outputs(batch)] for batch in loader(data, rules))
    start = time.perf_counter()
    # As in the runner, the clock stops before the loader and its cache are freed.
    batches = loader(data, rules)
    for _ in batches:
        pass
    print(json.dumps({"seconds": time.perf_counter() - start, "check": check}))


if __name__ == "__main__":
    names = [name for name in workloads.__all__ if name.islower() and name != "write_stubs"]
    if len(sys.argv) < 3 or sys.argv[1] not in names:
        sys.exit(f"usage: run-python <{'|'.join(names)}> DATA [NAME=VALUE...]")
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
