"""A synthetic screening day."""

from datetime import date

from tests.clinic.records.clinic import answer, capture, enter, save
from tests.predictions import prediction, segment
from umbo.clinic.records import Person
from umbo.clinic.records.patient import new_id
from umbo.clinic.screening.class_list import Child
from umbo.clinic.screening.days import Day, Days
from umbo.clinic.screening.listing import put_on_list


def child(name, born=None, *, group="", number="", years=None, **details):
    return Child(Person(name=name, birth_date=born, **details), group, number, years and 12 * years)


def new_day(store, *children, held_on=None, name="Hill School"):
    """Returns the day, and its children's ids."""
    day = Day(id=new_id(), name=name, held_on=held_on or date.today())
    Days(store).put(day)
    return day, put_on_list(store, day, children, {}).patient_ids


def screen(store, day, patient_id, left="normal", *, retakes=0, confirm=False, pixels=None, **entries):
    """The model reads the right ear as normal."""
    visit = Days(store).start(day.id, patient_id)
    for _ in range(retakes):
        visit = capture(store, visit, "left", seen=prediction(obstacle="dark"))
    for side, condition in {"right": "normal", "left": left}.items():
        visit = capture(store, visit, side, seen=prediction(segment(**{condition: 0.97})), pixels=pixels)
        visit = answer(store, visit, side, condition) if confirm else visit
    return save(store, enter(store, visit, examiner="A. Nurse", **entries), confirm=confirm)
