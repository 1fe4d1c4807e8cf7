"""Several models with linear heads as one model, which averages their probabilities."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import compose, helper
from torch import Tensor, nn

from umbo.core.model.file import ModelFile
from umbo.core.model.model import head_names
from umbo.research.training.export import Exporter


class _Vote(nn.Module):
    def __init__(self, members: Sequence[ModelFile]) -> None:
        super().__init__()
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for output in members[0].card.outputs:
            for stack, name in zip((self.weights, self.biases), head_names(output.name), strict=True):
                stack.append(torch.from_numpy(np.stack([member.arrays[name] for member in members])))
        self.members, _, self.width = self.weights[0].shape

    def forward(self, vectors: Tensor) -> tuple[Tensor, ...]:
        each = vectors.mean(dim=0).reshape(self.members, 1, self.width)
        logits = [(weights * each).sum(dim=2) + bias for weights, bias in zip(self.weights, self.biases, strict=True)]
        return tuple(scores.softmax(dim=1).mean(dim=0).log() for scores in logits)


def soft_voting(members: Sequence[ModelFile]) -> ModelFile:
    """The encoder gives the members' vectors end to end. The members must have the same outputs."""
    vote, card = _Vote(members), members[0].card
    width = vote.members * vote.width
    head = Exporter().head(vote, width=width, outputs=[output.name for output in card.outputs])
    results = {"members": len(members)}
    return ModelFile(
        card.model_copy(update={"head": "onnx", "results": results}), _side_by_side(members, width), {}, head
    )


def _side_by_side(members: Sequence[ModelFile], width: int) -> bytes:
    joined = onnx.load_from_string(members[0].encoder)
    graph = joined.graph
    for part in ("node", "initializer", "value_info", "output"):
        graph.ClearField(part)
    views = graph.input[0].name
    for at, member in enumerate(members):
        own = compose.add_prefix_graph(onnx.load_from_string(member.encoder).graph, f"{at}/", inplace=True)
        graph.node.extend([helper.make_node("Identity", [views], [f"{at}/{views}"]), *own.node])
        graph.initializer.extend(own.initializer)
    graph.node.append(helper.make_node("Concat", [f"{at}/vector" for at in range(len(members))], ["vector"], axis=1))
    graph.output.append(helper.make_tensor_value_info("vector", onnx.TensorProto.FLOAT, [1, width]))
    return joined.SerializeToString()
