"""A room in a process of its own: `python -m tests.clinic.records.room FOLDER VISITS`. It prints each saved visit."""

import sys
from pathlib import Path

from tests.clinic.records.clinic import saved_visit
from umbo.clinic.records import Store

if __name__ == "__main__":
    with Store(Path(sys.argv[1])) as store:
        for _ in range(int(sys.argv[2])):
            print(saved_visit(store, taken={"original": b"clip" * 50_000}).id, flush=True)
