from itertools import cycle

import pytest

from tests.curves import bell, save_curve
from umbo.core.tympanometry.loading import load_tympanogram
from umbo.errors import UmboError


def test_a_file_from_a_european_spreadsheet_reads_like_a_clean_one(tmp_path):
    clean = save_curve(tmp_path / "clean.csv", bell(), header="Pressure (daPa),Compliance (cc)")
    other = tmp_path / "other.dat"
    other.write_text("Export\n\n" + clean.read_text().replace(",", ";").replace(".", ","), encoding="utf-16")
    assert load_tympanogram(other).summary == "Type A, peak -20 daPa, compliance 0.8 mL, width 100 daPa, ECV 1.1 mL"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pressure_kpa,admittance_ml\n1,1\n", "pressure_dapa"),
        ("pressure_dapa,admittance_ml\n200,1\n190,oops\n", "row 3"),
        ("ear,pressure_dapa,admittance_ml\nL,200,1\nR,200,1\n", "more than one ear"),
        ("frequency,pressure_dapa,admittance_ml\n1000,200,1\n", "only 226 Hz"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "curve.csv").write_text(text)
    with pytest.raises(UmboError, match=cause):
        load_tympanogram(tmp_path / "curve.csv")


def test_one_side_in_several_spellings_is_one_ear(tmp_path):
    header, *rows = save_curve(tmp_path / "curve.csv", bell()).read_text().splitlines()
    sides = cycle(["L", "Left.", "left ear", "NA", ""])
    (tmp_path / "curve.csv").write_text("\n".join([f"{header},side", *(f"{row},{next(sides)}" for row in rows)]))
    assert load_tympanogram(tmp_path / "curve.csv").type == "A"


@pytest.mark.parametrize("pressure_form", ["{:.0f}", "{:.3f}"])
def test_no_ear_holds_thousands_of_millilitres(tmp_path, pressure_form):
    rows = [f"{pressure_form.format(p)};{ml:.3f}".replace(".", ",") for p, ml in zip(*bell(), strict=True)]
    (tmp_path / "curve.csv").write_text("\n".join(["pressure_dapa;admittance_ml", *rows]))
    trace = load_tympanogram(tmp_path / "curve.csv")
    assert (trace.type, trace.ecv_ml) == ("A", 1.1)


def test_a_curve_with_further_columns_is_still_a_curve(tmp_path):
    rows = [f"{p},{ml:.4f},{ml - 1.1:.4f},1.1,A" for p, ml in zip(*bell(), strict=True)]
    (tmp_path / "curve.csv").write_text("\n".join(["pressure,admittance,Ytm,ECV,type", *rows]))
    assert load_tympanogram(tmp_path / "curve.csv").peak_pressure_dapa == -20


def test_a_curve_that_lacks_a_column_is_no_list_of_ears(tmp_path):
    with pytest.raises(UmboError, match="missing the column"):
        load_tympanogram(save_curve(tmp_path / "curve.csv", bell(), header="Pressure (daPa),Volume (mL)"))
