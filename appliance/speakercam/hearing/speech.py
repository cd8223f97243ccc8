"""Silero's speech detector, on several signals at once.

Its five layers are written out here: one pass over the weights then serves every beam, at a
fraction of what an inference runtime takes for one.
"""

import numpy as np
from safetensors.numpy import load_file

from speakercam.arrays import Floats
from speakercam.jit import kernel
from speakercam.model_files import model_file

CHUNK, CONTEXT, STATE = 512, 64, 128
FFT, FFT_HOP, FRAMES = 256, 128, 4
LEAK = 0.9925  # a chunk. Without it, a minute of short remarks is learned as background


def _taps(weight: Floats, first: int = 0, last: int = 3) -> Floats:
    """A convolution's taps as one matrix over consecutive time steps."""
    return np.ascontiguousarray(
        weight[:, :, first:last].transpose(2, 1, 0).reshape(-1, len(weight))
    )


@kernel
def _windowed(sound: Floats, window: Floats) -> Floats:
    """Signal and chunk x frame x sample. Each chunk has its context before it, and is mirrored after."""
    chunks, last = (sound.shape[1] - CONTEXT) // CHUNK, CONTEXT + CHUNK - 1
    out = np.empty((len(sound) * chunks, FRAMES, FFT), np.float32)
    for row in range(len(out)):
        chunk = sound[row // chunks, row % chunks * CHUNK :]
        for frame in range(FRAMES):
            start, into = frame * FFT_HOP, out[row, frame]
            within, part = min(FFT, last + 1 - start), chunk[start:]
            for n in range(within):
                into[n] = part[n] * window[n]
            for n in range(within, FFT):
                into[n] = chunk[2 * last - start - n] * window[n]
    return out


@kernel
def _unfolded(x: Floats, bias: Floats, stride: int) -> Floats:
    """Finish one layer, and set each frame beside its neighbours for the next."""
    width = x.shape[1]
    out = np.zeros((len(x) // stride, 3, width), np.float32)
    for row in range(0, len(x), stride):
        for tap in range(3):
            if 0 <= row % FRAMES + tap - 1 < FRAMES:
                given, into = x[row + tap - 1], out[row // stride, tap]
                for n in range(width):
                    into[n] = max(given[n] + bias[n], np.float32(0))
    return out.reshape(len(out), -1)


@kernel
def _remember(gates: Floats, state: Floats, out: Floats, odds: Floats) -> None:
    """The LSTM's step, from the tanh of its gates, and its answer."""
    half = np.float32(0.5)
    for k in range(len(gates)):
        gate, hidden, cell, total = gates[k], state[0, k], state[1, k], np.float32(0)
        for n in range(STATE):
            kept = np.float32(LEAK) * (half + half * gate[STATE + n]) * cell[n]
            cell[n] = kept + (half + half * gate[n]) * gate[2 * STATE + n]
            hidden[n] = (half + half * gate[3 * STATE + n]) * _tanh(cell[n])
            total += max(hidden[n], np.float32(0)) * out[n]
        odds[k] = total


@kernel
def _tanh(x: float) -> float:
    """Lambert's fraction, good to 1e-4, which unlike the library's can be vectorised."""
    x = min(max(x, -4.97), 4.97)
    y = x * x
    return x * (135135 + y * (17325 + y * (378 + y))) / (135135 + y * (62370 + y * (3150 + y * 28)))


class SpeechDetector:
    def __init__(self, signals: int, samples: int) -> None:
        w = load_file(model_file("silero_vad_16k.safetensors"))
        self._window = w["stft_conv.weight"][0, 0]
        self._conv = [_taps(w["conv1.weight"]), _taps(w["conv2.weight"])]
        # The last two see so few steps that their other taps only ever meet padding.
        self._conv += [_taps(w["conv3.weight"], 1), _taps(w["conv4.weight"], 1, 2)]
        self._bias = [
            np.zeros(FFT // 2 + 1, np.float32),
            *(w[f"conv{k}.bias"] for k in (1, 2, 3, 4)),
        ]
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), STATE)  # a sigmoid is a tanh
        self._gates_in, self._gates_back = (
            np.ascontiguousarray(w[f"lstm_cell.weight_{way}"].T * halves) for way in ("ih", "hh")
        )
        self._gates_bias = (w["lstm_cell.bias_ih"] + w["lstm_cell.bias_hh"]) * halves
        self._out, self._out_bias = w["final_conv.weight"].ravel(), w["final_conv.bias"]
        self._sound = np.zeros((signals, CONTEXT + samples), np.float32)
        self._state = np.zeros((2, signals, STATE), np.float32)

    def copy_memory(self, source: int, target: int) -> None:
        """Let one signal go on from what another has heard."""
        self._state[:, target] = self._state[:, source]

    def __call__(self, sound: Floats) -> Floats:
        """The log-odds of speech in each signal's next samples, by 32 ms chunk, at 16 kHz."""
        self._sound[:, :CONTEXT] = self._sound[:, -CONTEXT:]
        self._sound[:, CONTEXT:] = sound
        conv, bias, chunks = self._conv, self._bias, sound.shape[1] // CHUNK
        x = np.abs(np.fft.rfft(_windowed(self._sound, self._window).reshape(-1, FFT)))
        x = _unfolded(_unfolded(x, bias[0], 1) @ conv[0], bias[1], 2) @ conv[1]
        for k in (2, 3):
            x = np.maximum(x + bias[k], 0).reshape(-1, len(conv[k])) @ conv[k]
        x = np.maximum(x + bias[4], 0) @ self._gates_in + self._gates_bias
        odds = np.empty((chunks, len(sound)), np.float32)
        for k in range(chunks):
            gates = np.tanh(x[k::chunks] + self._state[0] @ self._gates_back)
            _remember(gates, self._state, self._out, odds[k])
        answer: Floats = odds.T + self._out_bias
        return answer
