import pytest

from umbo.errors import UmboError
from umbo.progress import silently
from umbo.research.training.budget import Budget


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("umbo.research.training.budget.time.monotonic", lambda: now[0])
    return now


def test_fits_whose_export_is_slower_than_guessed_still_end_in_time(clock):
    budget = Budget(10, 0, closing_s=5)
    for fits_left in (4, 3, 2, 1):
        began, deadline = clock[0], budget.deadline(fits_left, 0)
        clock[0] = deadline + 40
        budget.note_fit(began, deadline)
    assert 520 < clock[0] < 600


def test_checking_that_cannot_end_in_time_is_given_up_early(clock):
    with Budget(5, 0, closing_s=5).checking(silently)("Checking", 3000) as advance:
        clock[0] = 20
        with pytest.raises(UmboError, match="up to 50 min"):
            advance(20)
