"""`ranks.py FOLDER [STEP]`, under torchrun: trains, logs each batch, and is killed after STEP steps."""

import json
import os
import signal
import sys
import warnings
from pathlib import Path

import fixture
import torch
import torch.distributed as dist

folder, last_step = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None
dist.init_process_group("gloo")
rank = dist.get_rank()
with warnings.catch_warnings(record=True) as caught:
    iter(fixture.counting(17, 4))
assert "`shard`" in str(caught[0].message)

loader = fixture.counting(17, 4, rank, dist.get_world_size())
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
if (folder / "state").exists():
    loader.load_state_dict(torch.load(folder / "state"))
dist.barrier()

steps = 0
for epoch in range(loader.epoch, 3):
    loader.set_epoch(epoch)
    for images, ids, draws in loader:
        model(images.flatten(1)).sum().backward()
        with (folder / f"{rank}.jsonl").open("a") as log:
            print(json.dumps([epoch, ids.tolist(), draws.tolist()]), file=log)
        if rank == 0:
            torch.save(loader.state_dict(), folder / "state")
        dist.barrier()
        if (steps := steps + 1) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)
dist.destroy_process_group()
