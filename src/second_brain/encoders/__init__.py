"""The local models: embedder, reranker and reader, converted once and run on ONNX Runtime."""
