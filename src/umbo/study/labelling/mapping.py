"""Make a project that judges frame clusters: decode a case set's originals once, and keep the map and the grids."""

from pathlib import Path

from sqlalchemy import insert

from umbo.datasets.frame_clusters import CLUSTERS, map_frames, shown_for
from umbo.media.encoding import as_jpeg
from umbo.progress import Progress, silently
from umbo.records import Store
from umbo.records.study_tables.labelling import mapped_frames
from umbo.study.cases import cases_of, pictures_of
from umbo.study.labelling.clusters import QUESTION, SETTINGS
from umbo.study.labelling.originals import original_of
from umbo.study.projects import Project, add_project
from umbo.study.sets import load_set
from umbo.view.crop import View

_QUALITY = 85


def map_project(
    store: Store, name: str, set_id: str, work: Path, *, clusters: int = CLUSTERS, progress: Progress = silently
) -> Project:
    """All or nothing. `work` is an empty, private folder."""
    with store.database.reading() as connection:
        cases = cases_of(connection, load_set(connection, set_id).id)
    ids = {original_of(case, store.folder): case.id for case in sorted(cases, key=lambda case: case.name)}

    def spooled(recording: Path, time_s: float) -> Path:
        return work / f"{ids[recording]}-{time_s}.jpg"

    def spool(recording: Path, time_s: float, view: View) -> None:
        spooled(recording, time_s).write_bytes(as_jpeg(view.pixels, _QUALITY))

    frames = map_frames(list(ids), clusters=clusters, progress=progress, onlooker=spool)
    numbers = {frame.cluster for frame in frames}
    tiles = {frame: tile for number in numbers for tile, frame in enumerate(shown_for(frames, number))}
    with progress("Storing", 0), store.database.writing() as connection:
        project = add_project(connection, "labelling", name, set_id, QUESTION, SETTINGS)
        left = pictures_of(connection, set_id)  # consent can be withdrawn while this runs
        rows = [
            {"project_id": project.id, "case_id": ids[frame.path], "time_s": frame.time_s}
            | {"cluster": frame.cluster, "x": frame.x, "y": frame.y, "tile": tiles.get(frame)}
            | {"jpeg": spooled(frame.path, frame.time_s).read_bytes() if frame in tiles else None}
            for frame in frames
            if ids[frame.path] in left
        ]
        if rows:
            connection.execute(insert(mapped_frames).prefix_with("OR IGNORE"), rows)  # a clip may repeat a time
    return project
