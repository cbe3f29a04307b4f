"""Loads a Transformers model from its folder, whole or not at all. Needs Transformers."""

from pathlib import Path
from typing import Any

import torch
import transformers

from metric_tools.contract import Code, Unscored

transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()  # its warnings on the published files are harmless


def model_type(folder: Path) -> str:
    return str(transformers.AutoConfig.from_pretrained(folder, local_files_only=True).model_type)


def load_model(
    architecture: Any, folder: Path, device: torch.device, dtype: Any = torch.float32
) -> Any:
    model, report = architecture.from_pretrained(
        folder,
        local_files_only=True,
        use_safetensors=True,
        use_kernels=False,  # or a GPU would run code from the Hub, which no lock pins
        dtype=dtype,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):  # the library would fill them at random
        raise Unscored(
            Code.WEIGHTS_MISSING,
            f"the weights in {folder} lack {missing[0]}; delete the folder and download it again",
        )
    return model.to(device).eval()
