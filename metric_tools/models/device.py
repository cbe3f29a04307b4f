"""Chooses the torch device. Only tools that have torch import this."""

import threading

import torch

from metric_tools.contract import Code, Device, Unscored

# A tool takes two requests at once and holds this while its networks run, so that one clip is
# decoded while the other is scored.
INFERENCE = threading.Lock()


def torch_device(choice: Device) -> torch.device:
    """Call it after the model's libraries are imported, since some turn TF32 on."""
    # TF32 keeps 10 bits of mantissa, which would move a GPU's scores away from the CPU's.
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    if choice == "cpu" or (choice == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise Unscored(
            Code.CANNOT_START,
            "CUDA was asked for, but torch sees no GPU; check the driver and, under Docker, "
            "the NVIDIA Container Toolkit",
        )
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda")
