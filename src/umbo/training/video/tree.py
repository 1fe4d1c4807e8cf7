"""Shaikh et al.'s decision tree on the predicted drum features."""

from collections.abc import Iterator, Mapping, Sequence

import torch
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn

from umbo.arrays import Integers
from umbo.model.card import Output, Value

_SMALLEST_LEAF = 0.03  # of the ears


class Question(Value):
    """Is the probability that this feature has this answer above the level?"""

    feature: str
    answer: str
    above: float
    no: "Node"
    yes: "Node"


class Node(Value):
    counts: tuple[int, ...]
    """The training ears of each class that come this way."""
    question: Question | None = None

    def leaves(self) -> Iterator["Node"]:
        if self.question is None:
            yield self
        else:
            yield from self.question.no.leaves()
            yield from self.question.yes.leaves()

    @property
    def likeliest(self) -> int:
        return self.counts.index(max(self.counts))


def grow(logits: Mapping[str, Tensor], labels: Integers, outputs: Sequence[Output], depth: int) -> Node:
    """From each output's logits for the labelled ears. A question that cannot change the diagnosis is dropped."""
    diagnosis, *features = outputs
    # Of two answers, the second says everything.
    asked = [(one, at) for one in features for at in range(len(one.classes) == 2, len(one.classes))]
    shares = torch.stack([logits[feature.name].softmax(dim=1)[:, at] for feature, at in asked], dim=1).numpy()
    fitted = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=_SMALLEST_LEAF, random_state=0)
    tree, passes = fitted.fit(shares, labels).tree_, fitted.decision_path(shares).toarray().astype(bool)

    def node(at: int) -> Node:
        leaf = Node(counts=tuple(int(sum(labels[passes[:, at]] == label)) for label in range(len(diagnosis.classes))))
        if tree.children_left[at] < 0:
            return leaf
        feature, answer = asked[tree.feature[at]]
        no, yes = node(tree.children_left[at]), node(tree.children_right[at])
        if len({end.likeliest for end in (*no.leaves(), *yes.leaves())}) == 1:
            return leaf
        question = Question(
            feature=feature.name, answer=feature.classes[answer], above=tree.threshold[at], no=no, yes=yes
        )
        return Node(counts=leaf.counts, question=question)

    return node(0)


class Tree(nn.Module):
    """A tree as tensor operations, which export. Its repr holds its numbers, as they become the graph's constants."""

    def __init__(self, root: Node, outputs: Sequence[Output]) -> None:
        super().__init__()
        self._root, self._answers = root, {output.name: output.classes for output in outputs}

    def extra_repr(self) -> str:
        return repr(self._root)

    def forward(self, logits: Mapping[str, Tensor]) -> Tensor:
        """Ears x classes, as log probabilities. Each leaf has one more ear of each class, so none is certain."""

        def decided(node: Node) -> Tensor:
            if (question := node.question) is None:
                return (torch.tensor([node.counts]) + 1.0).log().log_softmax(dim=1)
            at = self._answers[question.feature].index(question.answer)
            is_above = logits[question.feature].softmax(dim=1)[:, at : at + 1] > question.above
            return torch.where(is_above, decided(question.yes), decided(question.no))

        return decided(self._root) + 0 * next(iter(logits.values()))[:, :1]  # a lone leaf, too, answers for each ear
