import io
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import zstandard

import umbo
from tests.models import saved, tiny_model
from tests.pictures import in_speculum
from umbo.core.model.file import ModelError, ModelFile
from umbo.core.model.model import BUNDLED, load_model
from umbo.core.model.runtime import Graph


def altered(tmp_path, name, content):
    path = tmp_path / "altered.umbo"
    with zipfile.ZipFile(BUNDLED) as source, zipfile.ZipFile(path, "w") as archive:
        for member in source.namelist():
            if member.removesuffix(".zst") != name.removesuffix(".zst"):
                archive.writestr(member, source.read(member))
        archive.writestr(name, content)
    return path


def as_npy(array):
    np.save(buffer := io.BytesIO(), array, allow_pickle=True)
    return buffer.getvalue()


def test_the_bundled_model_is_small_and_holds_no_path():
    assert BUNDLED.stat().st_size <= 60_000_000
    content = b"".join([BUNDLED.read_bytes(), *load_model().file.graphs.values()])
    assert not any(trace in content for trace in (b"site-packages", b".jpg", b"shared/data"))


def test_another_model_file_is_used_where_it_is_named(tmp_path):
    file = load_model().file
    bias = 50.0 * (np.array(file.card.classes) == "effusion")
    replace(file, arrays={**file.arrays, "diagnosis.bias": bias}).save(tmp_path / "own.umbo")
    reading = umbo.analyze(in_speculum(), model=tmp_path / "own.umbo")
    assert reading.diagnosis == "effusion"
    assert reading.model == ModelFile.open(tmp_path / "own.umbo").identity != file.identity


@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [
        ("card.json", b"{", "damaged"),
        ("card.json", json.dumps({"format_version": 99}), "newer Umbo"),
        ("card.json", json.dumps({"format_version": 1}), "faulty card"),
        ("arrays/diagnosis.bias.npy", as_npy(np.array([print], object)), "damaged"),
        ("arrays/diagnosis.bias.npy", as_npy(np.full(8, np.nan)), "not finite"),
        ("arrays/diagnosis.bias.npy", as_npy(np.zeros(3)), "no head that fits"),
        ("arrays/diagnosis.weights.npy", as_npy(np.zeros((8, 5))), "does not give the vector"),
        ("arrays/diagnosis.bias.npy", as_npy(np.full(8, 1e300)), "beyond"),
        (
            "arrays/diagnosis.bias.npy",
            as_npy(np.zeros(8)).replace(b"(8,), }" + b" " * 12, b"(8000000000000,), }"),
            "damaged",
        ),
        ("encoder.onnx", b"no graph", "cannot be run"),
        ("encoder.onnx.zst", b"not packed", "damaged"),
        ("encoder.onnx.zst", zstandard.compress(bytes(999))[:-1], "damaged"),
        ("encoder.onnx.zst", zstandard.ZstdCompressor(write_content_size=False).compress(b"unsized"), "damaged"),
        ("encoder.onnx.zst", b"\x28\xb5\x2f\xfd\xe0" + (1 << 31).to_bytes(8, "little"), "unpacks to more than"),
    ],
    ids=range(14),
)
def test_a_faulty_model_is_refused_with_the_cause(tmp_path, member, content, cause):
    with pytest.raises(ModelError, match=cause):
        umbo.analyze(in_speculum(), model=altered(tmp_path, member, content))


def test_only_a_graph_that_packs_well_is_packed_and_it_opens_the_same(tmp_path):
    file = replace(tiny_model(), encoder=bytes(5000), head=np.random.default_rng(0).bytes(5000))
    path = saved(file, tmp_path)
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["card.json", "encoder.onnx.zst", "head.onnx"]
    assert ModelFile.open(path) == file


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"absent\.umbo"):
        load_model(tmp_path / "absent.umbo")


def test_a_graph_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> g (float[512] x) => (float[512] y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(512, np.float32), "w"))
    assert Graph(model.SerializeToString()).run(np.ones(512, np.float32))["y"][0] == 2
    monkeypatch.chdir(tmp_path)
    onnx.save(model, "graph.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    with pytest.raises(ModelError):
        Graph((tmp_path / "graph.onnx").read_bytes()).run(np.ones(512, np.float32))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("names", "method", "cause"),
    [
        (["card.json"], zipfile.ZIP_BZIP2, "another method"),
        (["card.json", "arrays/a.npy", "arrays/a.npy"], zipfile.ZIP_DEFLATED, "two members"),
        ([f"arrays/{number}.npy" for number in range(1001)], zipfile.ZIP_STORED, "1,000 members"),
    ],
    ids=range(3),
)
def test_a_zip_that_could_unpack_without_end_is_refused(tmp_path, names, method, cause):
    with zipfile.ZipFile(tmp_path / "odd.umbo", "w", method) as archive:
        for name in names:
            archive.writestr(name, b"{}")
    with pytest.raises(ModelError, match=cause):
        ModelFile.open(tmp_path / "odd.umbo")


def test_only_a_file_within_the_limit_is_opened(monkeypatch):
    with pytest.raises(ModelError, match="not a file"):
        ModelFile.open(Path(os.devnull))
    monkeypatch.setattr("umbo.core.model.file.MAX_MODEL_BYTES", 1 << 20)
    with pytest.raises(ModelError, match="larger than the limit of 1 MiB"):
        ModelFile.open(BUNDLED)


def test_a_fault_in_a_library_is_not_called_damage(monkeypatch, tmp_path):
    replace(load_model().file, encoder=bytes(1000), close_up=bytes(1000)).save(packed := tmp_path / "packed.umbo")
    monkeypatch.setattr(zstandard, "decompress", lambda: None)  # as if a release had changed its arguments
    with pytest.raises(ModelError, match="a fault of its own: TypeError"):
        ModelFile.open(packed)
