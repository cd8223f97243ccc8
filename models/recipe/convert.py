"""PyTorch to int8 .tflite, with each convolution's bias corrected for what rounding shifts."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import litert_torch
import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import Quantizer, recipe
from torch import nn

FLOAT_CONVOLUTIONS = 3  # the first ones, whose channels differ too much in range for 8 bits
CORRECTION_PICTURES = 12
SILU_FLOOR = -7.0  # SiLU is flat below this, so no levels are spent there
RARE_SHARE = 2e-5  # of a layer's values may be clipped
CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")


def to_float_file(model: nn.Module, example: np.ndarray) -> bytes:
    model = model.to(memory_format=torch.contiguous_format).eval()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "float.tflite")
        litert_torch.convert(model, (torch.from_numpy(example),)).export(str(path))
        return path.read_bytes()


def _name_by_precision(float_file: bytes, float_convolutions: int) -> tuple[bytes, list[str]]:
    """Name each tensor for the precision it is to have. Also returns the inputs of SiLUs, in order.

    The first convolutions stay in float, as do the last ones (which have no SiLU) and what follows.
    """
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(float_file))
    (graph,) = model.subgraphs
    kinds = [flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) for op in graph.operators]
    activated = {
        op.inputs[0] for op, k in zip(graph.operators, kinds, strict=True) if k == "LOGISTIC"
    }
    for index, tensor in enumerate(graph.tensors):
        tensor.name = f"t{index}".encode()
    seen, last, silu_inputs = 0, set(), []
    for op, kind in zip(graph.operators, kinds, strict=True):
        (out,) = op.outputs
        seen += kind in CONVOLUTIONS
        if (kind in CONVOLUTIONS and out not in activated) or last.intersection(op.inputs):
            last.add(out)
        name = f"float{out}" if seen <= float_convolutions or out in last else f"int{out}"
        graph.tensors[out].name = name.encode()
        if out in activated and name.startswith("int"):
            silu_inputs.append(name)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model)), silu_inputs


def _activations(
    file: bytes, pictures: np.ndarray, names: list[str]
) -> Iterator[dict[str, np.ndarray]]:
    """The named tensors' real values, for each picture."""
    net = Interpreter(
        model_content=file,
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    net.allocate_tensors()
    wanted = [t for t in net.get_tensor_details() if t["name"] in names]
    for picture in pictures:
        net.set_tensor(net.get_input_details()[0]["index"], picture[None])
        net.invoke()
        values = {}
        for tensor in wanted:
            (scale, zero), raw = tensor["quantization"], net.get_tensor(tensor["index"])
            values[tensor["name"]] = (raw.astype(np.float32) - zero) * scale if scale else raw
        yield values


def _quantise(
    float_file: bytes, silu_inputs: list[str], pictures: np.ndarray
) -> tuple[bytes, dict]:
    quantiser = Quantizer(bytearray(float_file), recipe.static_wi8_ai8())
    quantiser.update_quantization_recipe("^float", "*", algorithm_key="no_quantize")
    for edge in ("INPUT", "OUTPUT"):
        quantiser.update_quantization_recipe(".*", edge, algorithm_key="no_quantize")
    ranges = quantiser.calibrate({"serving_default": [{"args_0": pictures[:1]}]}, num_threads=1)
    names = [name for name in ranges if name.startswith(("int", "float"))]
    tops: dict[str, list[np.ndarray]] = {name: [] for name in names}
    lows = dict.fromkeys(names, 0.0)
    for values in _activations(float_file, pictures, names):
        for name, x in values.items():
            keep = max(round(RARE_SHARE * x.size * len(pictures)), 1)
            tops[name].append(np.partition(x.ravel(), -keep)[-keep:].copy())
            lows[name] = min(lows[name], float(x.min()))
    for name in names:
        low = max(lows[name], SILU_FLOOR) if name in silu_inputs else lows[name]
        high = np.sort(np.concatenate(tops[name]))[-len(tops[name][0])]
        ranges[name] = {
            k: np.full_like(ranges[name][k], v) for k, v in (("min", low), ("max", high))
        }
    return bytes(quantiser.quantize(ranges).quantized_model), ranges


def to_int8_file(
    float_file: bytes, pictures: np.ndarray, float_convolutions: int = FLOAT_CONVOLUTIONS
) -> bytes:
    """`pictures` are float32 inputs like those the model will meet."""
    float_file, silu_inputs = _name_by_precision(float_file, float_convolutions)
    file, ranges = _quantise(float_file, silu_inputs, pictures)
    pictures = pictures[: CORRECTION_PICTURES * (1 if pictures.shape[1] > 100 else 16)]
    wanted = dict.fromkeys(silu_inputs, 0.0)
    for values in _activations(float_file, pictures, silu_inputs):
        for name, x in values.items():
            x = np.clip(x, ranges[name]["min"], ranges[name]["max"])
            wanted[name] += x.mean((0, 1, 2)) / len(pictures)
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(file))
    (graph,) = model.subgraphs
    makers = {graph.tensors[op.outputs[0]].name.decode(): op for op in graph.operators}
    for name in silu_inputs:  # in running order: each correction changes every later layer
        got = np.mean([v[name].mean((0, 1, 2)) for v in _activations(file, pictures, [name])], 0)
        bias = graph.tensors[makers[name].inputs[2]]
        buffer = model.buffers[bias.buffer]
        levels = (
            np.frombuffer(bytes(buffer.data), np.int32)
            + (wanted[name] - got) / bias.quantization.scale
        )
        buffer.data = np.clip(levels.round(), -(2**30), 2**30).astype(np.int32).view(np.uint8)
        file = bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    return file
