"""Trains a small network to recognise spoken digits, alone or under torchrun.

pip install ./examples/pytorch
python examples/pytorch/train.py FOLDER
"""

import argparse

import pipeline
import torch
import torch.distributed as dist
from torch import nn


def network(bands: int = 32, frames: int = 32, width: int = 64) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (bands, width, width):
        layers += [nn.Conv1d(inputs, width, 5, stride=2, padding=2), nn.BatchNorm1d(width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(width * frames // 8, 10))


def main(folder: str, epochs: int) -> None:
    torch.manual_seed(7)
    model, rank, ranks = network(), 0, 1
    if dist.is_torchelastic_launched():
        dist.init_process_group("gloo")
        model, rank, ranks = nn.parallel.DistributedDataParallel(model), dist.get_rank(), dist.get_world_size()

    loader = pipeline.train(folder, rank, ranks)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    rates = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(loader))
    for epoch in range(epochs):
        loader.set_epoch(epoch)
        total = 0.0
        for features, digits in loader:
            loss = nn.functional.cross_entropy(model(features), digits)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            rates.step()
            total += loss.item()
        if rank == 0:
            print(f"epoch {epoch}: loss {total / len(loader):.3f}", flush=True)

    model.eval()
    with torch.no_grad():
        hits = torch.cat(
            [model(features).argmax(1) == digits for features, digits in pipeline.test(folder, rank, ranks)]
        )
    counts = torch.tensor([int(hits.sum()), len(hits)])
    if dist.is_initialized():
        dist.all_reduce(counts)
        dist.destroy_process_group()
    if rank == 0:
        print(f"accuracy {counts[0] / counts[1]:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", help="holds labels.csv and recordings/")
    parser.add_argument("--epochs", type=int, default=6)
    main(**vars(parser.parse_args()))
