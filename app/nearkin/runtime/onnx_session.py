"""Inference with ONNX Runtime."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

# ONNX Runtime sends telemetry unless this variable is set at import time. disable_telemetry_events() is too late.
_was_unset = "ORT_DISABLE_TELEMETRY" not in os.environ
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime  # noqa: E402

if _was_unset:
    del os.environ["ORT_DISABLE_TELEMETRY"]


class OnnxSession:
    """A single-input model that runs on the calling thread. Thread-safe."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # The arena and the per-shape memory plans grow without bound on inputs of varying size.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input_name = self._session.get_inputs()[0].name
        self._output_names = [output.name for output in self._session.get_outputs()]

    def get_metadata(self) -> dict[str, str]:
        """Return the model's custom metadata."""
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def __call__(self, values: NDArray[Any]) -> list[NDArray[np.float32]]:
        outputs: list[NDArray[np.float32]] = self._session.run(self._output_names, {self._input_name: values})
        return outputs
