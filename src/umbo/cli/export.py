"""`umbo export`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from umbo.cli.options import DataFolder, Json
from umbo.cli.terminal import plain, progress


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the manifest and its pictures.")],
    data: DataFolder = None,
    as_json: Json = False,
) -> None:
    """Export confirmed cases with consent for research, without names, dates or notes."""
    from umbo.export.research import export_research
    from umbo.records import Store

    with Store(data, create=False) as store:
        done = export_research(store, folder, progress)
    if as_json:
        print(json.dumps(asdict(done), default=str))
        return
    lines = [f"Wrote {done.manifest}.", *done.summary, "Look through the pictures before you share them."]
    print(plain("\n".join(lines)))
