"""The page that `shaikh` adds to a run's report."""

from pathlib import Path

from umbo.model.card import Card
from umbo.pages import write_page
from umbo.pages.figures import as_png, as_svg
from umbo.training.video.tree import Node
from umbo.training.video.tree_drawing import draw_tree

_MEASURES = {
    "top_1": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "auc": "AUC",
}


def write_report(card: Card, folder: Path) -> None:
    results, tree = card.results, None
    if "tree" in results:
        figure = draw_tree(Node.model_validate(results["tree"]), card.classes)
        (folder / "tree.png").write_bytes(as_png(figure))
        tree = as_svg(figure, "A decision tree from drum features to the diagnosis")
    values = {"splits": results.get("network_and_tree"), "filter": results.get("quality_filter"), "tree": tree}
    write_page(folder / "shaikh.html", "umbo.training.video", "shaikh.html", measures=_MEASURES, **values)
