import threading
from itertools import count

import pytest

from umbo.parallel import read_ahead


def test_items_come_in_order_and_an_error_in_its_place():
    def failing():
        yield from range(10)
        raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt), read_ahead(failing(), 4) as items:
        seen.extend(items)
    assert seen == list(range(10))


def test_it_runs_ahead_by_no_more_than_asked_and_leaves_no_thread():
    drawn_by, is_ahead = [], threading.Event()

    def endless():
        for number in count():
            drawn_by.append(threading.current_thread())
            if number == 4:
                is_ahead.set()
            yield number

    with read_ahead(endless(), 4) as items:
        assert next(items) == 0
        assert is_ahead.wait(30)
    assert len(drawn_by) == 5
    assert not any(thread.is_alive() for thread in drawn_by)
