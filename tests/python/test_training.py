"""Whole runs, under torchrun and in Lightning."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import fixture
import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint


def unbroken(rank=0, ranks=1):
    loader = fixture.counting(17, 4, rank, ranks)
    return [[epoch, ids.tolist(), draws.tolist()] for epoch in range(3) for _, ids, draws in loader]


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command += [f"--master-port={port}", "--local-addr=127.0.0.1", Path(__file__).with_name("ranks.py"), *arguments]
    return subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, timeout=300, check=False).returncode


def test_two_ranks_that_are_killed_and_resumed_get_the_batches_of_an_unbroken_run(tmp_path):
    def logged(rank):
        return [json.loads(line) for line in (tmp_path / f"{rank}.jsonl").read_text().splitlines()]

    assert torchrun(tmp_path, "4") != 0
    assert len(logged(0)) == len(logged(1)) == 4
    assert torchrun(tmp_path) == 0
    assert (logged(0), logged(1)) == (unbroken(0, 2), unbroken(1, 2))
    for number in range(3):
        ids = [id for epoch, own, _ in logged(0) + logged(1) if epoch == number for id in own]
        assert sorted(ids) == list(range(17))


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.seen, self.names = torch.nn.Linear(4, 1), [], set()

    def training_step(self, batch):
        images, ids, draws = batch
        self.seen.append([self.current_epoch, ids.tolist(), draws.tolist()])
        return self.layer(images.flatten(1)).sum()

    def validation_step(self, batch):
        self.names.update(batch.name)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def fit(checkpoints, resume=None):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=3, callbacks=[checkpoints], **quiet)
    trainer.fit(model := Recorder(), fixture.counting(17, 4), fixture.after_steps(), ckpt_path=resume)
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("every", "step"), [(None, 5), (None, 10), (1, 2), (1, 5), (1, 7), (1, 10)])
def test_lightning_trains_and_resumes(tmp_path, every, step):
    model = fit(ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, every_n_train_steps=every))
    assert (model.seen, model.names) == (unbroken(), {"dawn", "dusk"})
    assert fit(ModelCheckpoint(tmp_path / "again"), tmp_path / f"step={step}.ckpt").seen == unbroken()[step:]
