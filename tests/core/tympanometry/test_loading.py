import pytest

from tests.curves import bell, save_curve
from umbo.core.tympanometry.loading import tympanogram_in
from umbo.errors import UmboError
from umbo.io.tables import read_table
from umbo.io.tables.header import ALIASES


@pytest.fixture
def read(tmp_path):
    def read(header, cells):
        (tmp_path / "ears.csv").write_text(f"path;{header}\near.jpg;{cells}\n", encoding="utf-8")
        return tympanogram_in(read_table(tmp_path / "ears.csv", required=["path"], aliases=ALIASES).rows[0])

    return read


@pytest.mark.parametrize(
    "header",
    ["Tympanogram result", "TympResult", "Tymps", "Tympanometry findings", "Jerger type", "Type of tympanogram",
     "Tympanogram (226 Hz)", "Tympanogram (Jerger)", "Tympanogramm", "tympanometric_curve", "Trace type"],
)  # fmt: skip
def test_usual_headers_of_an_entry(read, header):
    assert read(header, "B").type == "B"


@pytest.mark.parametrize(
    ("header", "cells", "summary"),
    [
        ("tympanogram;ECV", "B;2,5", "Type B, ECV 2.5 mL"),
        ("Type;Ear canal volume (cm³)", "B;1,100", "Type B, ECV 1.1 mL"),
        ("ECV;SA;TPP;TW", "0.6;0.1;-60;350", "Type As, peak -60 daPa, compliance 0.1 mL, width 350 daPa, ECV 0.6 mL"),
        ("Peak Ya (mmho);+200 Vea;TPP;GR", "NP;0.8;NP;NP", "Type B, ECV 0.8 mL"),
        ("Pressure;Compliance;Volume", "-220;0.5 ml;-", "Type C, peak -220 daPa, compliance 0.5 mL"),
        ("Peak (daPa);Peak (mL)", "10;1", "Type A, peak 10 daPa, compliance 1 mL"),
        ("side;Tymp L;Tymp R;Right ECV;Left ECV", "right;A;B;0.7;1", "Type B, ECV 0.7 mL"),
        ("tymp;ECV;TPP", "C;1.1E+00;\u2212220 daPa", "Type C, peak -220 daPa, ECV 1.1 mL"),
        ("tymp;ECV", "B;Large", "Type B"),
        ("tymp;Probe tone", "A;1000", "Not typed"),
        ("tympanogram;tympanogram_type;ecv_ml", "flat 0.6 ml;B;0.6", "Type B, ECV 0.6 mL"),
        ("tymp;compliance;width;height;type", "B;good;640;480;photo", "Type B"),
    ],
)
def test_numbers_in_columns_of_their_own(read, header, cells, summary):
    assert read(header, cells).summary == summary


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Compliance", "0.9"), ("Tympanic membrane", "normal"), ("Tymp date", "2024-01-02"), ("ECV;Probe tone", "NA;226")],
)
def test_other_columns_make_no_tympanogram(read, header, cells):
    assert read(header, cells) is None


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("ECV", "2.5", "type cannot be told"),
        ("tymp;ECV", "B, ECV 0.6;2.5", "twice"),
        ("tymp;TPP", "A;-250", "contradict"),
        *(("TPP;SA", f"{cell};0.5", "TPP .* is not a number") for cell in ("220-", "(220)", "#DIV/0!")),
        ("Tympanogram 2023", "B", '"Tympanogram 2023" seems to hold'),
        ("Left tympanogram", "B", 'Add a column "side"'),
    ],
)
def test_what_is_unclear_is_refused(read, header, cells, cause):
    with pytest.raises(UmboError, match=cause):
        read(header, cells)


def test_a_row_adds_to_its_curve_but_must_not_contradict_it(read, tmp_path):
    save_curve(tmp_path / "curve.csv", bell(ecv_ml=0))
    assert read("Tymp file;ECV", "curve.csv;0.9").ecv_ml == 0.9
    assert read("Tymp file;Tymp type", "curve.csv;A").curve
    with pytest.raises(UmboError, match="is type A, but the row says"):
        read("Tymp file;Tymp type", "curve.csv;B")
