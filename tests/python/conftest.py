# Before any wheel loads a C++ runtime that is too old for conda-forge's PyTorch.
import torch

torch.set_num_threads(1)
