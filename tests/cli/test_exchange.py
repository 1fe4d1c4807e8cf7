from tests.clinic.exchange.clinics import answer_case, two_ears, waiting
from tests.clinic.records.clinic import capture, saved_visit
from umbo.clinic.records import Person, Store


def test_a_round_trip_on_the_command_line(cli, tmp_path):
    here, there, out = tmp_path / "village", tmp_path / "reviewer", tmp_path / "cases"
    village_address, reviewer_address = (cli("address", "--data", folder).out.strip() for folder in (here, there))
    assert cli("address", "--data", here).out == f"{village_address}\n"

    def pass_on(sender, to_address, to, *options):
        assert cli("send", "--to", to_address, "--out", out, "--data", sender, *options).status == 0
        counts = cli("receive", out, "--data", to, "--json").json[0]
        return counts["new"], counts["updated"], counts["unchanged"]

    with Store(here) as village, Store(there) as reviewer:
        visit = two_ears(village, note="A note")
        saved_visit(village, Person(name="Bo"), confirmer="Dr Local")
        two_ears(reviewer, Person(name="The reviewer's own"))
        cli("send", "--to", reviewer_address, "--out", out, "--data", here, "--no-names")
        unknown = cli("receive", out, "--data", there)
        assert (unknown.status, "unknown sender" in unknown.err) == (1, True)
        assert cli("receive", out, "--data", there, "--from", village_address[:-1]).status == 2
        assert cli("receive", out, "--data", there, "--from", village_address, "--json").json[0]["new"] == 1
        assert pass_on(here, reviewer_address, there) == (0, 0, 1)
        (received,) = waiting(reviewer)
        assert (received.case.name, received.case.note) == ("", "")

        answer_case(reviewer, received.id, "normal", "retake", "repeat")
        out = tmp_path / "replies"
        assert pass_on(there, village_address, here) == (0, 1, 0)  # and none of the reviewer's own patients
        assert cli("send", "--to", reviewer_address, "--out", out, "--data", here).status == 2  # not its own file
        out = tmp_path / "cases"
        assert pass_on(here, reviewer_address, there) == (0, 0, 0)
        capture(village, village.visits.get(visit.id), "left", by="Nurse")
        assert pass_on(here, reviewer_address, there) == (0, 1, 0)
