"""Draw a decision tree, from its root at the top."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from umbo.pages.figures import ACCENT, INK, LINE, MUTED, SERIES, new_figure
from umbo.training.video.tree import Node, Question
from umbo.vocabulary import YES, title_of

_LEAF_WIDTH_IN, _LEVEL_HEIGHT_IN = 2.1, 1.15


def draw_tree(root: Node, classes: Sequence[str]) -> Figure:
    leaves, levels = len(list(root.leaves())), _levels(root)
    figure, axes = new_figure(leaves * _LEAF_WIDTH_IN, levels * _LEVEL_HEIGHT_IN)
    axes.set(xlim=(0, leaves), ylim=(levels - 0.6, -0.4))
    axes.set_axis_off()

    def write(x: float, y: float, text: str, edge: str, colour: str = INK) -> None:
        box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": edge, "linewidth": 1.5}
        axes.text(x, y, text, ha="center", va="center", color=colour, fontsize=9, linespacing=1.4, bbox=box)

    def place(node: Node, left: int, level: int) -> float:
        if (question := node.question) is None:
            text = f"{title_of(classes[node.likeliest]).capitalize()}\n{max(node.counts)} of {sum(node.counts)} ears"
            write(left + 0.5, level, text, SERIES[1 + node.likeliest % (len(SERIES) - 1)])
            return left + 0.5
        no = place(question.no, left, level + 1)
        yes = place(question.yes, left + len(list(question.no.leaves())), level + 1)
        x = (no + yes) / 2
        for word, end in (("no", no), ("yes", yes)):
            axes.plot([x, end], [level, level + 1], color=LINE, linewidth=2)
            write((x + end) / 2, level + 0.5, word, "white", MUTED)
        write(x, level, _asking(question), ACCENT)
        return x

    place(root, 0, 0)
    return figure


def _asking(question: Question) -> str:
    answer = "" if question.answer == YES else f": {title_of(question.answer)}"
    return f"{title_of(question.feature).capitalize()}{answer}\nover {question.above:.1%} likely?"


def _levels(node: Node) -> int:
    return 1 + (max(_levels(node.question.no), _levels(node.question.yes)) if node.question else 0)
