"""Reading the published ONNX files, and building new graphs from their nodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

Constants = dict[str, NDArray[Any]]
CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators


def get_attributes(node: NodeProto) -> dict[str, Any]:
    """Map each attribute name of `node` to its value."""
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def read_graph(path: Path) -> tuple[list[NodeProto], Constants]:
    """Read a network's nodes and constants, dequantizing its block-quantized weights to float32.

    ONNX Runtime cannot run the files as they are published.
    """
    graph = onnx.load(path).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            values, scales, zeros = (constants.pop(name) for name in node.input)
            weights = values.reshape(*scales.shape, get_attributes(node)["block_size"]).astype(np.float32)
            weights -= zeros[..., None]
            weights *= scales[..., None]
            constants[node.output[0]] = weights.reshape(values.shape)
        elif node.op_type == "Reshape" and node.input[0] in constants:
            constants[node.output[0]] = constants.pop(node.input[0]).reshape(constants[node.input[1]])
        else:
            nodes.append(NodeProto.FromString(node.SerializeToString()))  # a reference would retain the model
    return nodes, constants


def build_model(
    nodes: Sequence[NodeProto],
    constants: Mapping[str, NDArray[Any]],
    outputs: Sequence[str],
    *,
    input_type: int = onnx.TensorProto.FLOAT,
    input_shape: Sequence[int | str] | None = None,
) -> bytes:
    """Serialize `nodes` as an ONNX model with float outputs. Its only input is that of the first node."""
    used_names = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "nearkin",
        [helper.make_tensor_value_info(nodes[0].input[0], input_type, input_shape)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(values, name) for name, values in constants.items() if name in used_names],
    )
    operators = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
    model: bytes = helper.make_model(graph, opset_imports=operators, ir_version=10).SerializeToString()
    return model
