"""A .tflite file of MediaPipe's kind, run in PyTorch so that its weights can be trained in place."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from ai_edge_litert.tools import flatbuffer_utils
from torch import Tensor, nn

SAME_PADDING = 0


def _convolve(x: Tensor, weight: Tensor, bias: Tensor, options: Any) -> Tensor:
    stride, groups = options.strideW, x.shape[1] // weight.shape[1]
    spare = weight.shape[2] - stride if options.padding == SAME_PADDING else 0
    if spare % 2:  # TensorFlow pads more after than before
        x = F.pad(x, (0, 1, 0, 1))
    return F.conv2d(x, weight, bias, stride, spare // 2, groups=groups)


class Trainable(nn.Module):
    """NHWC in, and each output flattened. The file's weights must be float16."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._file = flatbuffer_utils.read_model(path)
        (self._graph,) = self._file.subgraphs
        ops = [
            (flatbuffer_utils.opcode_to_name(self._file, op.opcodeIndex), op)
            for op in self._graph.operators
        ]
        self._stored = {op.outputs[0]: op.inputs[0] for kind, op in ops if kind == "DEQUANTIZE"}
        self._ops = [(kind, op) for kind, op in ops if kind != "DEQUANTIZE"]
        # The order of axes that turns each filter into PyTorch's
        self._axes = {
            op.inputs[1]: (0, 3, 1, 2) if kind == "CONV_2D" else (3, 0, 1, 2)
            for kind, op in self._ops
            if kind.endswith("CONV_2D")
        }
        self.weights = nn.ParameterDict({str(k): self._read(k) for k in self._stored})

    def _buffer(self, index: int) -> Any:
        return self._file.buffers[self._graph.tensors[self._stored[index]].buffer]

    def _read(self, index: int) -> Tensor:
        values = torch.tensor(np.frombuffer(bytes(self._buffer(index).data), np.float16)).float()
        if index in self._axes:
            return (
                values.view(self._graph.tensors[index].shape)
                .permute(self._axes[index])
                .contiguous()
            )
        return values

    def forward(self, pictures: Tensor) -> list[Tensor]:
        values = {int(index): weight for index, weight in self.weights.items()}
        values[self._graph.inputs[0]] = pictures.permute(0, 3, 1, 2)
        for kind, op in self._ops:
            (x, *rest), (out,) = (values.get(index) for index in op.inputs), op.outputs
            match kind:
                case "CONV_2D" | "DEPTHWISE_CONV_2D":
                    values[out] = _convolve(x, *rest, op.builtinOptions)
                case "PRELU":
                    values[out] = F.prelu(x, *rest)
                case "ADD":
                    values[out] = x + rest[0]
                case "MAX_POOL_2D":
                    values[out] = F.max_pool2d(x, 2)
                case "PAD":  # with further channels
                    channels = self._graph.tensors[out].shape[3] - x.shape[1]
                    values[out] = F.pad(x, (0, 0, 0, 0, 0, channels))
        return [values[index].flatten(1) for index in self._graph.outputs]

    def file(self) -> bytes:
        for index in self._stored:
            values = self.weights[str(index)].detach().numpy().astype(np.float16)
            if index in self._axes:
                values = values.transpose(np.argsort(self._axes[index]))
            self._buffer(index).data = values.flatten().view(np.uint8)
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self._file))
