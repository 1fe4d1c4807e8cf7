from dataclasses import replace
from pathlib import Path

from tests.research.studies.sets import synthetic_set
from umbo.clinic.records import Store
from umbo.research.studies.labelling.manifest import original_of


def test_a_records_picture_is_found_in_a_data_folder_restored_from_another_system(tmp_path):
    with Store(tmp_path) as store:
        _, [case] = synthetic_set(store, [None])
    restored = replace(case, capture_id="c", path=rf"C:\Umbo\media\{case.picture[:2]}\{case.picture}")
    assert original_of(restored, store.media).is_file()
    assert original_of(replace(case, path="/ears/a.jpg"), store.media) == Path("/ears/a.jpg")
