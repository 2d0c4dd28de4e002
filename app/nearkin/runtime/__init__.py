"""Process-level services: CPU scheduling, model files and ONNX sessions."""
