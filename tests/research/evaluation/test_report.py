import re

import pytest


@pytest.fixture
def page(evaluated, tmp_path):
    def written(*lines):
        evaluated(*lines, out=tmp_path / "out")
        return (tmp_path / "out/report.html").read_text(encoding="utf-8")

    return written


def test_users_text_stays_text_and_the_page_loads_nothing(page):
    found = page(
        "case,label,site,prob_normal,prob_pink_grey",
        "<i>1</i>,normal,<script>,.1,.9",
        r"2,<b>$\nonsense$,a,.6,.4",
        "3,pink/grey,a,.3,.7",
    )
    assert found.count("<svg") == 4
    assert all(text in found for text in ("&lt;script&gt;", "&lt;i&gt;1", r"&lt;b&gt;$\nonsense$"))
    assert not re.search(r'<script|<link|<i>|(src|href)="(?!#|data:)', found)


@pytest.mark.parametrize(
    "lines",
    [
        ["label,predicted", "wax,wax"],
        ["label,predicted,tympanogram", "wax,,A", "normal,,"],
        ["label,prob_normal,prob_wax", "normal,,", "wax,,"],
        ["label,prob_normal,prob_wax,patient,hole,hole_prob", "normal,1,0,p,,.2", "normal,1,0,p,,.4"],
    ],
)
def test_the_least_of_data_gives_a_page_without_undefined_numbers(page, lines):
    found = page(*lines)
    assert "Methods" in found
    assert not re.search(r"\b(nan|None|inf)\b", found)
