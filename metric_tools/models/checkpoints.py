"""Reads a published torch pickle without running code from it. Needs torch."""

import pickle
import threading
from pathlib import Path

import numpy as np
import torch

from metric_tools.contract import Code, Unscored

# Training scripts save numpy scalars beside the tensors. numpy 2 renamed their constructor.
_scalar = np.float64(0).__reduce__()[0]
_NUMPY_GLOBALS = [
    (_scalar, "numpy.core.multiarray.scalar"),
    (_scalar, "numpy._core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
    np.dtypes.Float32DType,
]
_allow_list = threading.Lock()  # torch keeps one for the whole process


def load_state_dict(path: Path) -> dict[str, torch.Tensor]:
    """The tensors by name, on the CPU, whether the file is flat or wraps them in `state_dict`."""
    try:
        with _allow_list, torch.serialization.safe_globals(_NUMPY_GLOBALS):
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except (FileNotFoundError, PermissionError) as error:
        raise _unusable(path, f"cannot be read ({error.strerror})") from None
    except pickle.UnpicklingError:  # torch's own message would advise an unsafe load
        raise _unusable(path, "is damaged, cut short or holds more than weights") from None
    except MemoryError:
        raise
    except Exception as error:  # the kind depends on the format and on where the file ends
        raise _unusable(path, f"is damaged or cut short ({type(error).__name__})") from None
    state = stored.get("state_dict", stored) if isinstance(stored, dict) else None
    if not isinstance(state, dict) or not state or not all(map(torch.is_tensor, state.values())):
        raise _unusable(path, "does not hold a network's weights")
    return dict(state)


def _unusable(path: Path, cause: str) -> Unscored:
    return Unscored(Code.WEIGHTS_MISSING, f"{path} {cause}; delete it and download it again")
