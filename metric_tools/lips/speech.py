"""Finds speech with Silero VAD. It runs the ONNX network of that wheel, and so needs no torch."""

from importlib.metadata import distribution

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.lips.features import FPS
from metric_tools.media import SAMPLE_RATE

NETWORK = "silero_vad/data/silero_vad_16k_sequence.onnx"
STEP, CONTEXT, STATE = 512, 64, 128  # the network's sizes
THRESHOLD = 0.5


class SpeechDetector:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        path = str(distribution("silero-vad").locate_file(NETWORK))
        self._network = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def voiced(self, sound: NDArray[np.float32]) -> NDArray[np.bool_]:
        """For each frame at FPS, whether a voice is heard."""
        padded = np.pad(sound, (CONTEXT, STEP))
        steps = np.ascontiguousarray(sliding_window_view(padded, CONTEXT + STEP)[::STEP])
        blank = np.zeros((1, 1, STATE), np.float32)
        chances = self._network.run(["speech_probs"], {"input": steps, "h": blank, "c": blank})[0]
        middles = (np.arange(len(sound) * FPS // SAMPLE_RATE) + 0.5) * SAMPLE_RATE / FPS
        return np.asarray(chances[(middles // STEP).astype(int)] >= THRESHOLD)
