"""The first layers of Whisper's encoder, whose states follow the tongue and lips of a speaker.

They run in NumPy, on the sound without its padding to 30 s, which is quick and needs no torch.
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from safetensors import safe_open

from metric_tools.lips.features import SAMPLES_PER_FRAME, Series, quick_part, with_context
from metric_tools.media import SAMPLE_RATE
from metric_tools.media.loudness import levelled

States = NDArray[np.float32]  # (steps, width)

LAYERS = 2  # later ones turn from sounds to words
PIECE = 500  # states, or 10 s, that attend to each other
DEPTH = 8  # decades of power below the loudest band that are heard
TONE_HZ, TONE = 60, 4  # a tone is so many times the median of the spectrum, in a band this wide
BANDS, WINDOW, HOP, HEADS = 80, 400, 160, 8  # whisper-base's sizes
_PARTS = ("conv", "embed_positions", *(f"layers.{n}." for n in range(LAYERS)))


class SpeechEncoder:
    def __init__(self, folder: Path) -> None:
        with safe_open(folder / "model.safetensors", "numpy") as file:
            names = {key.removeprefix("model.encoder."): key for key in file.keys()}  # noqa: SIM118
            self._weights: dict[str, States] = {
                name: file.get_tensor(key) for name, key in names.items() if name.startswith(_PARTS)
            }

    def features(self, sound: NDArray[np.float32]) -> Series:
        """How the states change, at FPS. The sound lasts a whole number of frames."""
        states = self.states(log_mel(levelled(without_tones(sound))))
        by_frame = states.reshape(len(sound) // SAMPLES_PER_FRAME, -1, states.shape[1]).mean(axis=1)
        return with_context(quick_part(by_frame))

    def states(self, bands: States) -> States:
        """One for every two rows of `bands`, without the code of its position."""
        states = self._convolved(self._convolved(bands, "conv1", 1), "conv2", 2)
        for piece in np.array_split(states, -(-len(states) // PIECE)):
            positions = self._weights["embed_positions.weight"][: len(piece)]
            piece += positions
            for layer in (f"layers.{n}" for n in range(LAYERS)):
                normed = self._normed(piece, f"{layer}.self_attn_layer_norm")
                piece += self._attended(normed, f"{layer}.self_attn")
                normed = self._normed(piece, f"{layer}.final_layer_norm")
                piece += self._linear(_gelu(self._linear(normed, f"{layer}.fc1")), f"{layer}.fc2")
            piece -= positions
        return states

    def _linear(self, states: States, name: str) -> States:
        weight = self._weights[f"{name}.weight"]
        return states @ weight.reshape(len(weight), -1).T + self._weights.get(f"{name}.bias", 0)

    def _convolved(self, states: States, name: str, stride: int) -> States:
        near = sliding_window_view(np.pad(states, [(1, 1), (0, 0)]), 3, axis=0)[::stride]
        return _gelu(self._linear(near.reshape(len(near), -1), name))

    def _normed(self, states: States, name: str) -> States:
        centred = states - states.mean(axis=1, keepdims=True)
        unit = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5)
        return np.asarray(unit * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])

    def _attended(self, states: States, name: str) -> States:
        queries, keys, values = (
            self._linear(states, f"{name}.{kind}_proj")
            .reshape(len(states), HEADS, -1)
            .swapaxes(0, 1)
            for kind in "qkv"
        )
        scores = queries @ keys.mT / queries.shape[2] ** 0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = shares @ values / shares.sum(axis=2, keepdims=True)
        return self._linear(mixed.swapaxes(0, 1).reshape(states.shape), f"{name}.out_proj")


def without_tones(sound: NDArray[np.float32]) -> NDArray[np.float32]:
    """A hum or a held chord says nothing of the lips, but would sway the states by chance."""
    spectrum = np.fft.rfft(sound)
    sizes, places = np.abs(spectrum) + 1e-12, np.arange(len(spectrum))
    bands = np.array_split(places, SAMPLE_RATE // 2 // TONE_HZ)
    usual = np.interp(places, [*map(np.mean, bands)], [np.median(sizes[band]) for band in bands])
    return np.fft.irfft(spectrum * np.minimum(1, TONE * usual / sizes) ** 2).astype(np.float32)


def log_mel(sound: NDArray[np.float32]) -> States:
    """Whisper's input, with a row for every HOP samples."""
    pieces = sliding_window_view(np.pad(sound, WINDOW // 2, "reflect"), WINDOW)[:-1:HOP]
    power = np.square(np.abs(np.fft.rfft(pieces * np.hanning(WINDOW + 1)[:-1])))
    decades = np.log10(np.maximum(power @ _mel_filters().T, 1e-10))
    return np.asarray(np.maximum(decades, decades.max() - DEPTH) / 4 + 1, np.float32)


def _mel_filters() -> NDArray[np.float64]:
    """Of equal area, on Slaney's scale: 15 mels up to 1 kHz, and then 27 to each factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(SAMPLE_RATE / 2000) / np.log(6.4), BANDS + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners])


def _gelu(states: States) -> States:
    """Its usual approximation, since NumPy has no error function."""
    return states * (1 + np.tanh(0.7978846 * states * (1 + 0.044715 * states * states))) / 2
