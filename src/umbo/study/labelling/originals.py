"""Where the file is that a case was made from."""

from pathlib import Path, PureWindowsPath

from umbo.records.media_files import media_path
from umbo.study.cases import StudyCase


def original_of(case: StudyCase, data_folder: Path) -> Path:
    """A record's picture moves with the data folder, which may have been restored from another system."""
    return media_path(data_folder, PureWindowsPath(case.path).name) if case.capture_id else Path(case.path)
