"""Dynamic 8-bit quantization of the text network's large matrix products, which hold most of its arithmetic."""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

MIN_WEIGHT_COUNT = (
    60_000  # in smaller layers, quantizing the activations costs about as much time as it saves
)
MAX_WEIGHT_CODE = 63  # 7 bits, so that 16-bit sums cannot saturate on processors without VNNI
CONTRIB_DOMAIN = "com.microsoft"


def quantize_network(content: bytes) -> bytes:
    """Return the ONNX model with its large 1 x 1 convolutions and dense layers as products of 8-bit matrices.

    Activations are quantized over their own range at run time, so nothing is calibrated. ONNX Runtime removes
    the transpositions between consecutive products.
    """
    model = onnx.load_from_string(content)
    graph, nodes = model.graph, []
    tensors = {
        tensor.name: tensor for tensor in graph.initializer if np.prod(tensor.dims) >= MIN_WEIGHT_COUNT
    }
    for node in graph.node:
        tensor = tensors.get(node.input[1]) if len(node.input) == 2 else None
        if tensor is not None and node.op_type == "MatMul":
            graph.initializer.append(_quantize_weights(tensor, numpy_helper.to_array(tensor)))
            nodes.append(_build_product(node.input[0], tensor.name, node.output[0]))
        elif tensor is not None and node.op_type == "Conv" and tensor.dims[2:] == [1, 1]:
            graph.initializer.append(_quantize_weights(tensor, numpy_helper.to_array(tensor)[:, :, 0, 0].T))
            rows, products = f"{node.output[0]}.rows", f"{node.output[0]}.products"
            nodes += [
                helper.make_node("Transpose", node.input[:1], [rows], perm=[0, 2, 3, 1]),
                _build_product(rows, tensor.name, products),
                helper.make_node("Transpose", [products], node.output, perm=[0, 3, 1, 2]),
            ]
        else:
            nodes.append(node)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))
    model.opset_import.append(helper.make_opsetid(CONTRIB_DOMAIN, 1))
    quantized: bytes = model.SerializeToString()
    return quantized


def _quantize_weights(tensor: TensorProto, weights: np.ndarray) -> TensorProto:
    """Replace `tensor` by the codes of `weights` (inputs, outputs), and return the scale of each output."""
    scales = np.maximum(abs(weights).max(axis=0), 1e-12) / MAX_WEIGHT_CODE
    tensor.CopyFrom(numpy_helper.from_array(np.rint(weights / scales).astype(np.int8), tensor.name))
    return numpy_helper.from_array(scales, f"{tensor.name}.scales")


def _build_product(source: str, weights: str, target: str) -> NodeProto:
    inputs = [source, weights, f"{weights}.scales"]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [target], domain=CONTRIB_DOMAIN)
