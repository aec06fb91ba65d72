"""Networks as bots: a perceptron, an ONNX graph or a PyTorch module, and their checkpoints."""
