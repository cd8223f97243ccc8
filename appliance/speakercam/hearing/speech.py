"""Silero's speech detector, on several signals at once.

Its five layers are written out in NumPy: one pass over the weights then serves every beam, at a
fraction of what an inference runtime takes for one.
"""

import numpy as np
from safetensors.numpy import load_file

from speakercam.arrays import Floats
from speakercam.model_files import model_file

CHUNK, CONTEXT, STATE = 512, 64, 128
FFT, FFT_HOP = 256, 128
LEAK = 0.9925  # a chunk. Without it, a minute of short remarks is learned as background


def _taps(weight: Floats, first: int = 0, last: int = 3) -> Floats:
    """A convolution's taps as one matrix over consecutive time steps."""
    return np.ascontiguousarray(
        weight[:, :, first:last].transpose(2, 1, 0).reshape(-1, len(weight))
    )


class SpeechDetector:
    def __init__(self, signals: int, samples: int) -> None:
        w = load_file(model_file("silero_vad_16k.safetensors"))
        self._window = w["stft_conv.weight"][0, 0]
        self._conv = [_taps(w["conv1.weight"]), _taps(w["conv2.weight"])]
        # The last two see so few steps that their other taps only ever meet padding.
        self._conv += [_taps(w["conv3.weight"], 1), _taps(w["conv4.weight"], 1, 2)]
        self._bias = [w[f"conv{k}.bias"] for k in (1, 2, 3, 4)]
        self._gates_in = w["lstm_cell.weight_ih"].T.copy()
        self._gates_back = w["lstm_cell.weight_hh"].T.copy()
        self._gates_bias = w["lstm_cell.bias_ih"] + w["lstm_cell.bias_hh"]
        self._out, self._out_bias = w["final_conv.weight"].ravel(), w["final_conv.bias"]
        self._sound = np.zeros((signals, CONTEXT + samples), np.float32)
        self._state = np.zeros((2, signals, STATE), np.float32)
        chunk = np.pad(np.arange(CONTEXT + CHUNK), (0, CONTEXT), "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(chunk, FFT)[::FFT_HOP]
        self._frames = np.arange(0, samples, CHUNK)[:, None, None] + frames

    def copy_memory(self, source: int, target: int) -> None:
        """Let one signal go on from what another has heard."""
        self._state[:, target] = self._state[:, source]

    def _convolve(self, x: Floats, layer: int, stride: int) -> Floats:
        count, steps, channels = x.shape
        padded = np.zeros((count, steps + 2, channels), np.float32)
        padded[:, 1:-1] = x
        taps = padded.take(np.arange(0, steps, stride)[:, None] + np.arange(3), 1)
        return self._layer(taps, layer).reshape(count, steps // stride, -1)

    def _layer(self, x: Floats, layer: int) -> Floats:
        weight = self._conv[layer]
        y: Floats = np.maximum(x.reshape(-1, len(weight)) @ weight + self._bias[layer], 0)
        return y

    def __call__(self, sound: Floats) -> Floats:
        """The log-odds of speech in each signal's next samples, by 32 ms chunk, at 16 kHz."""
        self._sound[:, :CONTEXT] = self._sound[:, -CONTEXT:]
        self._sound[:, CONTEXT:] = sound
        x = np.abs(np.fft.rfft(self._sound.take(self._frames, 1) * self._window))
        signals, chunks = x.shape[:2]
        x = self._convolve(self._convolve(x.reshape(-1, *x.shape[2:]), 0, 1), 1, 2)
        x = self._layer(self._layer(x, 2), 3) @ self._gates_in + self._gates_bias
        hidden, cell = self._state
        odds = np.empty((signals, chunks), np.float32)
        for k in range(chunks):
            gates = (x[k::chunks] + hidden @ self._gates_back).reshape(signals, 4, STATE)
            keep = 0.5 + 0.5 * np.tanh(gates / 2)
            cell[:] = LEAK * keep[:, 1] * cell + keep[:, 0] * np.tanh(gates[:, 2])
            hidden[:] = keep[:, 3] * np.tanh(cell)
            odds[:, k] = np.maximum(hidden, 0) @ self._out + self._out_bias
        return odds
