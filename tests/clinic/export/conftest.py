import pytest

from tests.clinic.records.clinic import answer, capture, enter_ear, saved_visit
from tests.clinic.records.conftest import store  # noqa: F401
from tests.predictions import prediction
from umbo.clinic.records import Person
from umbo.core.tympanometry.entry import parse_entry


@pytest.fixture
def visit(store):  # noqa: F811
    """Unconfirmed, with a red flag. On the left, the clinician saw a perforation where the model reads wax."""
    person = Person(name="Zoë Example", identifier="AB-123", birth_date="2019-03-04", sex="female")
    visit = saved_visit(store, person, red_flags=["vertigo"], symptoms=["fever"], note="<b>1</b> **2** {nb}")
    visit = capture(store, visit, "right", by="N", seen=prediction(obstacle="dark"))
    visit = answer(store, visit, "right", "retraction", by="N", mobility="reduced")
    return enter_ear(store, visit, "right", by="N", tympanogram=parse_entry("C, -220 daPa, 0.5 mL, ECV 0.9"))
