"""`umbo adapt`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umbo.cli.options import Json, ModelPath, OutModel
from umbo.cli.terminal import plain, progress, tell
from umbo.errors import UsageError

if TYPE_CHECKING:
    from umbo.adaptation.outcome import Outcome


def adapt(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder of class folders, or a table with labels.")],
    out: OutModel,
    model: ModelPath = None,
    as_json: Json = False,
) -> None:
    """Fit a model to your own camera and confirmed cases."""
    from umbo.adaptation.adapt import adapt as fit
    from umbo.datasets.cases import read_cases
    from umbo.datasets.unused import headers_of, name_unused, unused_cells
    from umbo.model.model import BUNDLED, load_model
    from umbo.reading.reader import Reader

    if out.resolve() == (model or BUNDLED).resolve():
        raise UsageError("--out would overwrite the model that it starts from, and leave no way back. Name a new file.")
    cases = read_cases(data)
    unused = headers_of(unused_cells(cases))
    name_unused(unused, tell)
    adaptation = fit(cases, Reader(load_model(model)), progress)
    adaptation.model.save(out)
    outcome = adaptation.outcome
    if as_json:
        said = {"overlap": outcome.overlap, "warnings": outcome.warnings, "unused_columns": unused}
        print(json.dumps(outcome.model_dump() | said | {"model": adaptation.model.identity}))
    else:
        print(plain("\n".join([*_lines(outcome), f"Wrote {out}. Use it with --model."])))


def _lines(outcome: "Outcome") -> list[str]:
    return [
        f"{outcome.cases} cases of {outcome.ears} ears: " + ", ".join(f"{c} {n}" for c, n in outcome.counts.items()),
        *(f"Set aside, {reason}: {count}" for reason, count in outcome.set_aside.items()),
        *(f"New class: {label}" for label in outcome.new_classes),
        "",
        *(_comparison(outcome) if outcome.tested else ()),
        *dict.fromkeys([outcome.overlap, *outcome.warnings]),
    ]


def _comparison(outcome: "Outcome") -> list[str]:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%}" if whole else "-"

    scores = (outcome.before, outcome.after)
    table = {
        "": ["Before", "After"],
        "Likeliest answer is right": [share(s.likeliest_right, outcome.tested) for s in scores],
        "Read": [share(s.read, outcome.tested) for s in scores],
        "Right, of those read": [share(s.read_right, s.read) for s in scores],
        "Diseased ears read as normal": [str(s.diseased_read_as_normal) for s in scores],
    }
    rows = [f"{name:<30}{before:>7}{after:>7}" for name, (before, after) in table.items()]
    return [*rows, "\nAfter is cross-validated by ear."]
