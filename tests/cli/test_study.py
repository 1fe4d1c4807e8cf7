import json

from tests.research.studies.report.synthetic import save, with_the_papers_counts
from umbo.research.studies.report.run import FILES


def test_json_is_one_line_with_the_fixed_keys_and_out_has_the_files(cli, tmp_path):
    run = cli(
        "study", "report", save(tmp_path / "a.csv", with_the_papers_counts()), "--json", "--out", tmp_path / "out"
    )
    [found] = run.json
    assert run.status == 0
    assert [found[key] for key in ("disagreements", "accepted", "corrected", "spoiled")] == [499, 395, 384, 46]
    assert json.loads((tmp_path / "out/report.json").read_text()) == found
    assert {file.name for file in (tmp_path / "out").iterdir()} == set(FILES)


def test_the_summary_gives_the_counts(cli, tmp_path):
    lines = cli("study", "report", save(tmp_path / "a.csv", with_the_papers_counts())).out.splitlines()
    assert {"Its advice was accepted in 395 of 499 disagreements.", "Wrong to right: 384. Right to wrong: 46."} <= set(
        lines
    )


def test_a_missing_column_is_named(cli, tmp_path):
    (tmp_path / "a.csv").write_text("reader,case,answer,label,model\na,1,wax,wax,wax\n")
    run = cli("study", "report", tmp_path / "a.csv", "--json")
    assert (run.status, run.out) == (1, "")
    assert 'missing the column "round"' in run.err


def test_the_answers_are_never_written_over(cli, tmp_path):
    table = save(tmp_path / "readers.csv", with_the_papers_counts())
    before = table.read_bytes()
    assert cli("study", "report", table, "--out", tmp_path).status == 2
    assert table.read_bytes() == before
