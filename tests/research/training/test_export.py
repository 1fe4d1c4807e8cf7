import copy

import numpy as np
import onnx
import pytest
import torch

from umbo.research.training.export import quantised, round_weights


@pytest.fixture(params=[384, 3072], ids=["by channel", "by block"])
def rounded(request):
    """A layer before and after rounding, and inputs that it was not rounded on, whose channels go together."""
    torch.manual_seed(0)
    width = request.param
    inputs = torch.randn(1100, 32) @ torch.randn(32, width) + 0.3 * torch.randn(1100, width)
    before = torch.nn.Linear(width, 300, bias=False).requires_grad_(False)
    torch.nn.init.normal_(before.weight)
    round_weights(after := copy.deepcopy(before), inputs[:1000].split(500), 16)
    return before, after, inputs[1000:]


def test_rounding_errs_far_less_than_taking_the_nearest_level(rounded):
    before, after, inputs = rounded
    step = before.weight.abs().amax(dim=1, keepdim=True) / 16
    nearest = (before.weight / step).round() * step
    assert (after(inputs) - before(inputs)).norm() < 0.3 * (inputs @ nearest.T - before(inputs)).norm()


def test_rounded_weights_keep_their_few_levels_when_quantised(rounded):
    weight = rounded[1].weight.numpy().T
    signature = f"(float[1, {len(weight)}] x) => (float[1, 300] y)"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> g {signature} {{ y = MatMul(x, w) }}')
    model.graph.node[0].name = "product"
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    stored = max(map(onnx.numpy_helper.to_array, quantised(model).graph.initializer), key=np.size)
    assert (stored.itemsize, stored.size) == (1, weight.size)
    assert len(np.unique(stored)) <= 33
