"""Quantise a graph's weights."""

import logging
import tempfile
from pathlib import Path

import onnx

# By the length of a product's input. The first layer is cheap and sensitive. In the widest layers a few
# channels dwarf the rest, so those get a scale for each block of channels.
_WORTH_QUANTISING = 64
HAS_OUTLIERS = 3072
BLOCK = 128


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """Matrix products only: quantised convolutions are slower. Seven bits, as eight overflow without VNNI."""
    logging.basicConfig()  # or the next import would turn on every library's chatter
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    del model.graph.value_info[:]
    lengths = {tensor.name: tensor.dims[0] for tensor in model.graph.initializer if tensor.dims}
    products = {node.name: lengths.get(node.input[1], 0) for node in model.graph.node if node.op_type == "MatMul"}
    logging.disable(logging.WARNING)  # they log each layer, and advise a preparation that is already done
    try:
        blockwise = MatMulNBitsQuantizer(
            model,
            bits=8,
            block_size=BLOCK,
            is_symmetric=True,
            accuracy_level=4,
            nodes_to_exclude=[name for name, length in products.items() if length < HAS_OUTLIERS],
        )
        blockwise.process()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "encoder.onnx")
            quantize_dynamic(
                blockwise.model.model,
                path,
                op_types_to_quantize=["MatMul"],
                nodes_to_exclude=[name for name, length in products.items() if length < _WORTH_QUANTISING],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
