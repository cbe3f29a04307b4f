"""YAMNet: how likely each of AudioSet's 521 classes is, in each window of a sound."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from metric_tools.media.loudness import levelled
from metric_tools.sounds.pauses import pauses_of
from metric_tools.sounds.rule import HOP, WINDOW, Hearing


class Yamnet:
    def __init__(self, file: Path) -> None:
        with ZipFile(file) as metadata:  # an archive at the end of the model
            self._classes = metadata.read("yamnet_label_list.txt").decode().splitlines()
        self._network = Interpreter(str(file), num_threads=1)
        self._network.allocate_tensors()
        self._input = self._network.get_input_details()[0]["index"]
        self._output = self._network.get_output_details()[0]["index"]

    def hear(self, track: NDArray[np.float32]) -> Hearing:
        """At the usual loudness, so that the volume does not sway it."""
        samples = levelled(track)
        samples = np.pad(samples, (0, max(WINDOW - len(samples), (WINDOW - len(samples)) % HOP)))
        windows = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
        return Hearing(self._classes, np.array([self._classify(window) for window in windows]))

    def hear_pauses(self, track: NDArray[np.float32]) -> Hearing | None:
        """None where they are all but silent."""
        pauses, weight = pauses_of(track)
        return Hearing(self._classes, self.hear(pauses).outputs * weight) if weight else None

    def _classify(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        self._network.set_tensor(self._input, window.copy())
        self._network.invoke()
        return np.array(self._network.get_tensor(self._output)[0])
