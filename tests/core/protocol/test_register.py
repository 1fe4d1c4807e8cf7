from umbo.core.protocol import EarFacts, Facts, Hearing, Register, RegisterRow, Suggestion, plan_for
from umbo.io.tables import read_table, write_table


def child(name, right, left="normal", hearing=None, **history):
    ears = (
        EarFacts(side="right", diagnosis=[right], hearing=hearing),
        EarFacts(side="left", suggestion=Suggestion(view="clear", conditions=[left])),
    )
    steps = plan_for(Facts(ears=ears, age_months=72, **history)).steps
    return RegisterRow(name=name, age_months=72, ears=ears, steps=steps, pictures=3, retakes=name == "Ana")


def day():
    return Register(
        [
            RegisterRow(name="Away", absent=True),
            child("Ana", "normal"),
            RegisterRow(name="Next"),
            child("Bo", "normal", "wax"),
            child("=Cy", "normal", hearing=Hearing(screen="refer")),
            child("Di", "otitis_externa"),
            child("Ed", "normal", red_flags=["vertigo"]),
        ]
    )


def test_the_most_urgent_come_first_and_everyone_is_counted_once():
    register = day()
    assert [row.name for row in register.rows] == ["Ed", "Di", "Bo", "=Cy", "Ana", "Next", "Away"]
    assert [row.name for row in register.referrals] == ["Ed", "Di", "Bo"]
    assert list(register.totals.values()) == [1, 0, 2, 0, 1, 1]
    assert (register.examined, register.waiting, register.absent, register.retake_rate) == (5, 1, 1, 1 / 15)
    assert Register([]).retake_rate is None


def test_the_spreadsheet_tells_a_suggestion_from_a_diagnosis(tmp_path):
    write_table(tmp_path / "register.csv", *day().spreadsheet())
    rows = {row.text("patient"): row for row in read_table(tmp_path / "register.csv", required=["patient"]).rows}
    columns = ("right_ear", "left_ear", "action", "within_days", "provisional")
    assert [*map(rows["Bo"].text, columns)] == ["Normal", "Wax (unconfirmed)", "clinician", "30", "true"]
    assert rows["=Cy"].text("right_ear") == "Normal, hearing not passed"
    assert rows["Di"].text("next_step") == "See a clinician within 2 days; Check again in 3 days"
    assert (rows["Away"].text("next_step"), rows["Away"].text("action")) == ("Absent", "")
