"""The SFace embedder, which maps an aligned crop to 128 values.

The network is a MobileNet: a first convolution, 13 blocks of a depthwise and a 1 x 1 convolution, and a dense
layer. The 1 x 1 and dense layers hold nearly all the arithmetic, so they run as 8-bit matrix products. Activations
are quantized dynamically for each pixel, so no calibration is needed and no value is clipped.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto
from onnx.helper import make_node

from nearkin.core.arrays import Floats, Pixels
from nearkin.faces.networks.alignment import CROP_SIZE_PX
from nearkin.faces.networks.depthwise import MAX_CODE, copy_cache_aligned, run_depthwise_block
from nearkin.faces.networks.onnx_graph import (
    CONTRIB_DOMAIN,
    Constants,
    build_model,
    get_attributes,
    read_graph,
)
from nearkin.runtime.onnx_session import OnnxSession

F32 = np.float32


@dataclass(frozen=True, slots=True)
class Convolution:
    """`weights` (out, in, k, k) and `bias` (out,) with batch normalization folded in, and the PReLU `slope`."""

    weights: Floats
    bias: Floats
    slope: Floats
    stride: int


class QuantizedMatMul:
    """Multiplies 7-bit codes (..., in) by `weights` (out, in), which it holds in 8 bits.

    `sums` (out,) is the product with a row of ones, which restores the offset that quantization subtracts.
    """

    def __init__(self, weights: Floats) -> None:
        scales = np.maximum(np.maximum(weights.max(axis=1), -weights.min(axis=1)), F32(1e-20)) / 127
        codes = np.empty(weights.shape, np.int8)
        for row, scale in enumerate(scales):
            codes[row] = np.rint(weights[row] / scale)
        self.sums: Floats = codes.sum(axis=1, dtype=F32) * scales
        node = make_node(
            "MatMulIntegerToFloat", ["x", "codes", "one", "scales"], ["y"], domain=CONTRIB_DOMAIN
        )
        constants: dict[str, np.ndarray] = {"codes": codes.T, "one": np.ones(1, F32), "scales": scales}
        self._session = OnnxSession(build_model([node], constants, ["y"], input_type=TensorProto.UINT8))

    def __call__(self, codes: Pixels) -> Floats:
        return self._session(codes)[0]


class SFace:
    """Thread-safe."""

    def __init__(self, path: Path) -> None:
        nodes, constants = read_graph(path)
        layers = [
            _read_convolution(nodes[index:], constants)
            for index, node in enumerate(nodes)
            if node.op_type == "Conv"
        ]
        self._first = _build_first_layer(layers[0].weights)
        self._blocks = []
        self._output_parameters = np.stack([np.zeros_like(layers[0].bias), layers[0].bias, layers[0].slope])
        for spatial, pointwise in zip(layers[1::2], layers[2::2], strict=True):
            taps = np.vstack([spatial.weights.reshape(-1, 9).T, spatial.bias, spatial.slope])
            matmul = QuantizedMatMul(pointwise.weights[:, :, 0, 0])
            self._blocks.append(
                (
                    copy_cache_aligned(self._output_parameters),
                    copy_cache_aligned(taps),
                    spatial.stride,
                    matmul,
                )
            )
            self._output_parameters = np.stack([matmul.sums, pointwise.bias, pointwise.slope])
        weights, self._bias = _read_dense_layer(nodes, constants)
        self._dense = QuantizedMatMul(weights)
        self.extract_embedding(
            np.zeros((CROP_SIZE_PX, CROP_SIZE_PX, 3), np.uint8)
        )  # compiles or loads the JIT kernel

    def extract_embedding(self, crop: Pixels) -> Floats:
        """Embed an aligned RGB crop (112, 112, 3) as float32 (128,). The norm is lower for poor faces."""
        products: Floats = self._first(crop[None])[0][0]
        ranges = np.ones((*crop.shape[:2], 2), F32)
        for pointwise, taps, stride, matmul in self._blocks:
            size = len(products) // stride
            codes, output_ranges = (
                np.empty((size, size, taps.shape[1]), np.uint8),
                np.empty((size, size, 2), F32),
            )
            run_depthwise_block(products, ranges, pointwise, taps, stride, codes, output_ranges)
            products, ranges = matmul(codes), output_ranges
        sums, bias, slope = self._output_parameters
        products *= ranges[..., :1]
        products += sums * ranges[..., 1:] + bias
        values = (products + np.minimum(products, 0) * (slope - 1)).ravel()
        # All 50,176 values share one range here, so each is sent as two codes: a coarse one and the remainder.
        low = values.min()
        step = (values.max() - low) / (MAX_CODE * (MAX_CODE + 1))
        wide_codes = (values * (1 / step) + (F32(0.5) - low / step)).astype(np.int16)
        coarse, fine = self._dense(np.array([wide_codes >> 7, wide_codes & MAX_CODE], np.uint8))
        embedding: Floats = (coarse * (MAX_CODE + 1) + fine) * step + self._dense.sums * low + self._bias
        return embedding


def _fold_batch_norm(node: NodeProto, constants: Constants) -> tuple[Floats, Floats]:
    """Express a batch normalization as a scale and a shift for each channel."""
    gamma, beta, mean, variance = (constants[name] for name in node.input[1:])
    scale = gamma / np.sqrt(variance + get_attributes(node)["epsilon"])
    return scale, beta - mean * scale


def _read_convolution(nodes: list[NodeProto], constants: Constants) -> Convolution:
    convolution, batch_norm, prelu = nodes[:3]
    scale, shift = _fold_batch_norm(batch_norm, constants)
    weights = constants.pop(convolution.input[1]) * scale[:, None, None, None]
    return Convolution(
        weights, shift, constants[prelu.input[1]].ravel(), get_attributes(convolution)["strides"][0]
    )


def _build_first_layer(weights: Floats) -> OnnxSession:
    """Build the float first convolution, from pixels (1, h, w, 3) to products (1, h, w, 32)."""
    nodes = [
        make_node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
        make_node("Cast", ["planes"], ["floats"], to=TensorProto.FLOAT),
        make_node("Sub", ["floats", "gray"], ["centered"]),
        make_node("Conv", ["centered", "weights"], ["convolved"], pads=[1, 1, 1, 1]),
        make_node("Transpose", ["convolved"], ["products"], perm=[0, 2, 3, 1]),
    ]
    constants: Constants = {"gray": np.array(127.5, F32), "weights": weights / 128}
    shape: list[int | str] = [1, "height", "width", 3]
    return OnnxSession(
        build_model(nodes, constants, ["products"], input_type=TensorProto.UINT8, input_shape=shape)
    )


def _read_dense_layer(nodes: list[NodeProto], constants: Constants) -> tuple[Floats, Floats]:
    """Return the weights (128, 50176) and bias (128,), with the two adjacent batch normalizations folded in."""
    before, after = [
        _fold_batch_norm(node, constants) for node in nodes if node.op_type == "BatchNormalization"
    ][-2:]
    dense = next(node for node in nodes if node.op_type == "Gemm")
    weights, bias = (constants.pop(name) for name in dense.input[1:])
    scale, shift = (np.repeat(part, weights.shape[1] // len(part)) for part in before)
    bias = (bias + weights @ shift) * after[0] + after[1]
    weights *= scale
    weights *= after[0][:, None]
    for row in weights:  # from channels-first to channels-last order
        row[:] = row.reshape(len(before[0]), -1).T.ravel()
    return weights, bias
