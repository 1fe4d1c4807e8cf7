"""Time each feature through each interface, and print the results as Markdown."""

import argparse
import platform
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks.measure import DATA
from umbo.core.model.model import load_model
from umbo.parallel import worker_count


class Section(NamedTuple):
    """A part is a function, as "module.name". Each runs in a process of its own, so that none affects another."""

    title: str
    parts: tuple[str, ...]
    large_parts: tuple[str, ...] = ()


SECTIONS = {
    "files": Section("Photos and clips", ("analyze_speed.files",), ("analyze_speed.memory",)),
    "usual": Section("Against the usual way", ("analyze_speed.against_the_usual_way",)),
    "archive": Section("Archives", (), ("archive.main",)),
    "tympanograms": Section("Tympanograms", ("tympanogram_speed.curves",)),
    "research": Section(
        "Audit, evaluation and adaptation",
        ("research_speed.labelled_photos", "research_speed.predictions"),
        ("research_speed.at_scale",),
    ),
    "room": Section("The examination room", ("room.main", "voice_speed.listening"), ("records.main", "people.main")),
    "screening": Section("A screening day", ("screening.main",)),
    "exports": Section("Exports and backups", ("export_speed.exports",)),
    "studies": Section(
        "Studies, labelling and practice",
        ("study_speed.screens", "labelling.main", "study_speed.report"),
        ("study.main", "practice.crowd", "study_report.speed"),
    ),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--large", action="store_true", help="larger inputs, more repeats, memory and crowds")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}")
    if not DATA.is_dir():
        parser.error(f"the public data is not at {DATA}")
    options = ["--large"] * given.large
    print(
        f"\nFrom `{' '.join([parser.prog, *given.sections, *options])}` on {worker_count()} cores, with "
        f"{platform.system()}, Python {platform.python_version()} and the model `{load_model().file.identity}`."
    )
    failed = []
    for name in given.sections or SECTIONS:
        section = SECTIONS[name]
        if parts := section.parts + section.large_parts * given.large:
            print(f"\n### {section.title}", flush=True)
            failed += [part for part in parts if not _ran(part, options)]
        elif given.sections:
            print(f"The section {name} needs --large.", file=sys.stderr)
    if failed:
        sys.exit(f"These parts failed, and their tables are missing or cut short: {', '.join(failed)}")


def _ran(part, options):
    module, function = part.split(".")
    started = time.perf_counter()
    code = f"from benchmarks.{module} import {function}; {function}()"
    status = subprocess.run([sys.executable, "-c", code, *options], check=False).returncode
    print(f"[{part} took {time.perf_counter() - started:.0f} s]", file=sys.stderr)
    return status == 0


if __name__ == "__main__":
    main()
