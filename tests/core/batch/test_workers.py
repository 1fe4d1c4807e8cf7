import pytest


def failed(run):
    return [reading["status"] == "error" for reading in run.json]


def test_a_file_that_crashes_the_decoder_is_the_only_error_and_is_not_opened_again(archive, cli):
    archive.add("a.jpg", "b-crash.jpg", "c.jpg", "d.jpg")
    run = cli("analyze", "archive", "--out", "out", "--json")
    assert (run.status, failed(run)) == (1, [False, True, False, False])
    assert "crashed the decoder" in run.json[1]["reason"]
    assert len({pid for name, pid in archive.opened() if "crash" in name}) == 2

    again = cli("analyze", "archive", "--out", "out", "--json")
    assert (again.status, again.out, archive.opened(), archive.log) == (1, run.out, [], run.json)


def test_a_hang_is_ended_even_with_the_interpreter_locked(archive, cli):
    archive.add("a-hang.jpg", "b.jpg")
    run = cli("analyze", "archive", "--out", "out", "--json", "--timeout", "5")
    assert failed(run) == [True, False]
    assert "no picture for 5 s" in run.json[0]["reason"]


def test_a_worker_that_cannot_start_blames_no_file(archive, cli):
    archive.add("a.jpg", "b.jpg")
    (archive.home / "no-workers").touch()
    run = cli("analyze", "archive", "--out", "out", "--json")
    assert (run.status, run.out, archive.log) == (1, "", [])
    assert "before it opens one" in run.err


@pytest.mark.parametrize("option", ["--timeout=0", "--timeout=nan", "--timeout=inf", "--scheduler= "])
def test_an_impossible_option_is_wrong_usage(archive, cli, option):
    assert cli("analyze", "a.jpg", option).status == 2
