import cv2
import numpy as np
import onnx

from nearkin.faces.networks.onnx_graph import build_model, read_graph
from nearkin.faces.networks.sface import SFace
from nearkin.runtime.onnx_session import OnnxSession
from tests.support.faces import ADA, BO, CY


def test_quantized_embedder_matches_published_graph(weights):
    path = next(weights.glob("*sface*"))
    output_names = [output.name for output in onnx.load(path).graph.output]
    reference = OnnxSession(build_model(*read_graph(path), output_names, input_shape=[1, 3, 112, 112]))
    embedder = SFace(path)
    for portrait in (ADA, BO, CY):
        crop = np.array(portrait.resize((112, 112)))
        crop[..., 2] //= 2  # makes the result sensitive to the channel order
        expected = reference(cv2.dnn.blobFromImage(crop))[0][0]
        assert np.linalg.norm(embedder.extract_embedding(crop) - expected) < 0.14 * np.linalg.norm(expected)
