"""Whatever a table holds, its reader gives a result or an UmboError."""

import io
import math
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.spoiling import ODD_CELLS, spoiled_bytes, spoiled_tables
from umbo.core.batch.ears import find_ears
from umbo.core.tympanometry.loading import load_tympanogram
from umbo.core.tympanometry.meaning import interpret
from umbo.errors import UmboError
from umbo.io.tables import read_table
from umbo.io.tables.table import parse_number
from umbo.research.datasets.cases import read_cases
from umbo.research.datasets.clusters import read_cluster_labels
from umbo.research.evaluation.from_table import evaluation_of_table
from umbo.research.studies.report.run import study_report

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MANIFEST = 'path,side,age,tympanogram\na.jpg,left,4y,"B, ECV 0.6"\nb.jpg,right,18m,A'
LABELS = "path,label,patient,site,split\na.jpg,wax,1,north,train\nb.jpg,normal,2,south,test"
CLUSTERS = "path,time_s,cluster,x,y,verdict\na.jpg,0.5,1,0,0,accept\nb.jpg,1,2,0,0,reject"
CURVE = "pressure_dapa,admittance_ml,side,probe_hz\n" + "\n".join(
    f"{pressure},{1 + 0.8 * math.exp(-abs(pressure) / 50):.2f},left,226" for pressure in range(-300, 201, 25)
)
PREDICTIONS = """case,label,prob_wax,prob_normal,patient,age,tympanogram,width,height,duration_s
1,wax,0.9,0.1,1,4y,A,640,480,3
2,normal,0.3,0.7,2,9y,B,640,480,4"""
ANSWERS = "reader,group,case,round,answer,label,model,seconds,tube_answer,tube_label\n" + "\n".join(
    f"{reader},{group},{case},{shown},{answer},{label},{label},4.5,yes,{tube}"
    for reader, group in (("a", "gp"), ("b", "gp"), ("c", "ent"))
    for case, label, tube in ((1, "wax", "yes"), (2, "normal", "no"))
    for shown, answer in (("unaided", "wax"), ("aided", label))
)
READERS = {
    "manifest": (MANIFEST, lambda path: list(find_ears([str(path)]))),
    "labels": (LABELS, read_cases),
    "clusters": (CLUSTERS, read_cluster_labels),
    "curve": (CURVE, lambda path: interpret(load_tympanogram(path), 48).model_dump_json()),
    "predictions": (PREDICTIONS, evaluation_of_table),
    "answers": (ANSWERS, lambda path: study_report(path, draws=100).to_json()),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name in ("a.jpg", "b.jpg"):
        (folder / name).touch()
    return folder / "table.csv"


@pytest.mark.parametrize("kind", READERS)
def test_the_samples_are_sound(path, kind):
    text, read = READERS[kind]
    path.write_text(text)
    assert read(path)


@pytest.mark.parametrize("kind", READERS)
@given(data=st.data())
def test_a_spoiled_table_is_read_or_refused(path, kind, data):
    text, read = READERS[kind]
    path.write_bytes(data.draw(spoiled_tables(text) | spoiled_bytes(text.encode())))
    with suppress(UmboError):
        read(path)


@pytest.mark.parametrize("kind", READERS)
def test_each_odd_cell_in_each_column_is_read_or_refused(path, kind):
    text, read = READERS[kind]
    *above, last = text.splitlines()
    for column in range(len(cells := last.split(","))):
        for odd in ODD_CELLS:
            row = ",".join([*cells[:column], f'"{odd}"', *cells[column + 1 :]])
            path.write_text("\n".join([*above, row]), encoding="utf-8")
            with suppress(UmboError):
                read(path)


@given(st.text(',;\t|"\r\n `sep=path\ufeff\x1f', max_size=40))
def test_any_arrangement_of_separators_is_read_or_refused(path, text):
    for whole in (text, f"path{text}", f"sep={text}\npath"):
        path.write_text(whole, encoding="utf-8", newline="")
        with suppress(UmboError):
            assert "path" in read_table(path, required=["path"]).columns


@given(data=st.data())
def test_a_spoiled_workbook_is_read_or_refused(path, data):
    book = openpyxl.Workbook()
    for row in (["path", "x"], ["a.jpg", 1.5], [None, True]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(sound := io.BytesIO())
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(path, "w") as archive:
        for name in source.namelist():
            part = source.read(name)
            archive.writestr(name, data.draw(spoiled_bytes(part)) if name.endswith("sheet1.xml") else part)
    with suppress(UmboError):
        assert "path" in read_table(path, required=["path"]).columns


@given(st.sampled_from(ODD_CELLS) | st.text("0123456789.,+-e% '", max_size=12), st.booleans())
def test_a_number_is_finite_or_refused(text, decimal_commas):
    with suppress(ValueError):
        assert math.isfinite(parse_number(text, lambda: decimal_commas) or 0)


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_is_the_same_in_each_country(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(written, lambda: marks[1] == ",") == cents / 100
