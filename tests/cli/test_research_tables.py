"""What the research commands take from a table: no answer as a reference, and no column in silence."""

import csv

import pytest

from tests.pictures import save
from tests.research.datasets.scenes import scene
from umbo.clinic.records import Store
from umbo.errors import UmboError
from umbo.io.tables import write_table
from umbo.research.datasets.cases import read_cases
from umbo.research.evaluation.run import evaluate
from umbo.research.studies.importing import from_files


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def saved(path, rows):
    write_table(path, list(rows[0]), rows)
    return path


def typed(path, *lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture
def pictures(tmp_path):
    for seed, name in enumerate("ab"):
        save(scene(seed), tmp_path / f"{name}.jpg")
    return tmp_path


READINGS = [
    {"source": "a.jpg", "status": "read", "diagnosis": "wax", "candidates": "wax", "prob_wax": 0.9, "prob_normal": 0.1},
    {"source": "b.jpg", "status": "read", "diagnosis": "wax", "candidates": "wax", "prob_wax": 0.8, "prob_normal": 0.2},
]


def test_analyzes_own_table_needs_a_label_and_then_scores_as_the_files_do(cli, ears, tmp_path):
    table = typed(
        tmp_path / "ears.csv",
        "path,label,age,tympanogram",
        f"{ears['wax']},wax,,",
        f'{ears["normal"]},effusion,8y,"B, ECV 0.8"',
    )
    cli("analyze", table, "--out", tmp_path / "out")
    readings = tmp_path / "out/readings.csv"
    (found,), (expected,) = (cli("evaluate", *args, "--json").json for args in (["--predictions", readings], [table]))
    assert (found["n"], found["correct"]) == (2, 1)
    assert (found["answered"], found["fusion"]["fused"]) == (expected["answered"], expected["fusion"]["fused"])
    unlabelled = [{name: cell for name, cell in row.items() if name != "label"} for row in rows_of(readings)]
    run = cli("evaluate", "--predictions", saved(tmp_path / "bare.csv", unlabelled))
    assert (run.status, run.out, 'a column named "label"' in run.err) == (1, "", True)


@pytest.mark.parametrize("trace", [["status"], ["candidates"], ["prob_wax", "prob_normal"]])
@pytest.mark.parametrize("reference", ["label", "Ground truth"])
def test_a_table_of_readings_that_was_cut_down(tmp_path, trace, reference):
    rows = [{name: row[name] for name in ("diagnosis", *trace)} for row in READINGS]
    with pytest.raises(UmboError, match="no reference"):
        evaluate(predictions=saved(tmp_path / "cut.csv", rows))
    labelled = [row | {reference: label} for row, label in zip(rows, ("wax", "normal"), strict=True)]
    assert evaluate(predictions=saved(tmp_path / "cut.csv", labelled), draws=100).correct == 1


def test_nothing_learns_from_readings(cli, pictures):
    table = saved(pictures / "readings.csv", [row | {"path": row["source"]} for row in READINGS])
    for command in (["audit"], ["evaluate"], ["adapt", "--out", pictures / "own.umbo"]):
        run = cli(*command, table)
        assert (run.status, "no reference" in run.err) == (1, True)
    with Store(pictures / "data") as store, pytest.raises(UmboError, match="no reference"):
        from_files(table, store)


def test_a_clinicians_diagnosis_is_still_a_label(pictures):
    assert read_cases(typed(pictures / "t.csv", "file,Diagnosis,status", "a.jpg,OME,seen"))[0].label == "effusion"
    table = typed(pictures / "t.csv", "diagnosis,predicted,prob_wax,prob_normal", "wax,normal,0.4,0.6", "wax,wax,1,0")
    assert evaluate(predictions=table, draws=100).correct == 1


def test_audit_names_and_copies_other_columns(cli, pictures):
    table = typed(pictures / "t.csv", "path,label,Seen by,problem,", "a.jpg,wax,Ana,itch,x", "b.jpg,normal,Ben,,y")
    run = cli("audit", table, "--out", pictures / "out")
    assert '"Seen by", "problem", "column 5"' in run.err
    first = rows_of(pictures / "out/manifest.csv")[0]
    assert (first["seen_by"], first["extra_problem"], first["column 5"]) == ("Ana", "itch", "x")


def test_evaluate_names_and_copies_other_columns_and_reads_them_back_as_such(cli, pictures):
    table = typed(
        pictures / "t.csv",
        "path,label,Seen by,reason,prediction,note,note",
        "a.jpg,wax,=Ana,itch,wax,1,2",
        "b.jpg,normal,Ben,,normal,3,4",
    )
    run = cli("evaluate", table, "--no-control", "--json", "--out", pictures / "out")
    assert run.json[0]["unused_columns"] == ["Seen by", "reason", "prediction", "note", "note (column 7)"]
    assert '"Seen by", "reason"' in run.err
    first = rows_of(pictures / "out/predictions.csv")[0]
    assert (first["Seen by"], first["extra_reason"], first["note (column 7)"]) == ("'=Ana", "itch", "2")
    again = cli("evaluate", "--predictions", pictures / "out/predictions.csv", "--out", pictures / "again", "--json")
    assert again.json[0]["correct"] == run.json[0]["correct"]
    assert rows_of(pictures / "again/predictions.csv")[0]["Seen by"] == "'=Ana"


def test_a_tympanogram_in_columns_of_its_own_is_fused_and_written_back(tmp_path):
    table = typed(
        tmp_path / "t.csv",
        "label,prob_effusion,prob_normal,Tympanogram result,ECV,age",
        "perforation,0.4,0.6,B,3.5,8y",
        "normal,0.1,0.9,,,",
    )
    results = evaluate(predictions=table, out=tmp_path / "out", draws=100)
    assert (results.unused_columns, results.fusion.n, results.fusion.tympanogram_only.accuracy.value) == ([], 1, 1)
    assert evaluate(predictions=tmp_path / "out/predictions.csv", draws=100).fusion == results.fusion


def test_adapt_names_other_columns(cli, pictures):
    table = typed(pictures / "t.csv", "path,label,Seen by", "a.jpg,wax,Ana")
    assert 'does not use: "Seen by"' in cli("adapt", table, "--out", pictures / "own.umbo").err


def test_study_report_names_and_copies_other_columns(cli, tmp_path):
    lines = ["reader,case,round,answer,label,model", "a,1,unaided,wax,wax,wax", "a,1,aided,wax,wax,wax"]
    table = typed(tmp_path / "t.csv", *map(",".join, zip(lines, ("How sure", "3", "5"), strict=True)))
    run = cli("study", "report", table, "--json", "--out", tmp_path / "out")
    assert ('"How sure"' in run.err, run.json[0]["unused_columns"]) == (True, ["How sure"])
    assert rows_of(tmp_path / "out/other-columns.csv")[1] == {
        "reader": "a",
        "case": "1",
        "round": "aided",
        "How sure": "5",
    }
    assert "does not use" not in cli("study", "report", typed(table, *lines), "--out", tmp_path / "out").err
    assert not (tmp_path / "out/other-columns.csv").exists()
