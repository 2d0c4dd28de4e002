"""Export of the trained network to ONNX, with 8-bit weights and activations."""

import logging
import tempfile
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import torch

from nearkin.core.arrays import Floats
from nearkin.ocr.numbers.vocabulary import CROP_HEIGHT_PX
from nearkin.runtime import onnx_session  # noqa: F401 (imports ONNX Runtime with its telemetry off)
from nearkin.training.lines.network import LineModule

# isort: split
from onnxruntime import quantization


class _CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Floats]) -> None:
        self._inputs = ({"crops": crops} for crops in batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def export_quantized(module: LineModule, calibration_batches: Iterable[Floats]) -> bytes:
    """Return an ONNX model for any batch size and crop width. `calibration_batches` set the activation ranges."""
    with (
        tempfile.TemporaryDirectory() as directory,
        warnings.catch_warnings(action="ignore"),
        ExitStack() as stack,
    ):
        float_path, quantized_path = Path(directory, "float.onnx"), Path(directory, "quantized.onnx")
        torch.onnx.export(
            module.cpu().eval(),
            (torch.zeros(1, 1, CROP_HEIGHT_PX, 64),),
            float_path,
            dynamo=False,  # the newer exporter needs a further package
            input_names=["crops"],
            output_names=["frames"],
            dynamic_axes={"crops": {0: "batch", 3: "width"}, "frames": {0: "batch", 1: "frame"}},
        )
        logging.disable(
            logging.WARNING
        )  # advice to preprocess the graph, which the export has already folded
        stack.callback(logging.disable, logging.NOTSET)
        quantization.quantize_static(
            float_path,
            quantized_path,
            _CalibrationReader(calibration_batches),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=["/head/Conv"],  # logits and box offsets need more than 8 bits
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights saturate AVX2's 16-bit intermediate sums
        )
        return quantized_path.read_bytes()
