import pandas as pd
import pytest

from tests.research.studies.report.synthetic import at_random, row, with_the_papers_counts


def test_the_page_and_the_sheets_hold_the_papers_counts(report, tmp_path):
    report(with_the_papers_counts(), out=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "395 of 499 times" in page
    assert page.count("<svg") == 4
    advice = pd.read_csv(tmp_path / "out/advice.csv").set_index(["group", "metric"]).value
    assert [advice["all readers", name] for name in ("disagreements", "accepted", "corrected", "spoiled")] == [
        499,
        395,
        384,
        46,
    ]
    metrics = pd.read_csv(tmp_path / "out/metrics.csv")
    assert len(metrics) == (1 + 4 * 2) * (1 + 3) * 6
    assert metrics.iloc[0][["group", "metric", "value"]].tolist() == ["model alone", "accuracy", pytest.approx(0.95)]
    first = pd.read_csv(tmp_path / "out/comparisons.csv").iloc[0]
    assert (first["round"], first.against_round, first.value) == ("aided", "unaided", pytest.approx((384 - 46) / 1300))


def test_names_stay_text(report, tmp_path):
    name = "=<script>$a_b$"
    report(
        [one | {"reader": name + one["reader"], "group": name + one["group"]} for one in at_random(4, 5, [])],
        out=tmp_path,
    )
    assert "<script" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "readers.csv").reader[0] == f"'{name}r0"


@pytest.mark.parametrize(
    "rows",
    [
        [row("a", 1, "aided", "wax")],
        [row("a", 1, "unaided", "", model="", seconds=60), row("a", 1, "aided", "wax", model="", seconds="")],
        [row("a", 1, "unaided", "wax", seconds=""), row("b", 2, "aided", "wax", "", group="doctors", seconds="")],
    ],
)
def test_a_study_that_has_barely_begun_has_a_report(report, tmp_path, rows):
    report(rows, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "100.0%" in page
    assert "nan" not in page.split("</style>", 1)[1]
