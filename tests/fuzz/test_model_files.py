"""Whatever a model file holds, it runs or gives an UmboError."""

import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.fuzz.spoiling import spoiled_bytes
from tests.models import OUTPUTS, saved, tiny_model
from umbo.core.model.file import ModelFile
from umbo.core.model.model import Model
from umbo.errors import UmboError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NUMBERS = st.sampled_from([0, -1, 1, 16, 2**70, 1e308, 1e-9, float("nan")])
WORDS = st.sampled_from(["", "diagnosis", "wax", "onnx", "mr8", "dct", "ccv", "linear", "name", "size", "\udcff"])
JSON = st.recursive(
    st.none() | st.booleans() | NUMBERS | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
ARRAYS = arrays.arrays(
    st.sampled_from(["f2", "f4", ">f8", "i8", "u1", "?", "c8", "U1"]),
    st.sampled_from([(), (0,), (2,), (8,), (2, 3), (2, 0), (3, 8), (2, 3, 1)]),
)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A graph head, a linear head, and a descriptor."""
    folder = tmp_path_factory.mktemp("models")
    head = {"diagnosis.weights": np.eye(2, 3), "diagnosis.bias": np.zeros(2)}
    textons = {"descriptor.textons": np.eye(3, 8), "descriptor.scales": np.ones(8)}
    graphs = tiny_model()
    linear = graphs.card.model_copy(update={"head": "linear", "outputs": OUTPUTS[:1]})
    descriptor = linear.model_copy(update={"encoder": "dct"})
    files = graphs, ModelFile(linear, graphs.encoder, head), ModelFile(descriptor, b"", head | textons)
    return [saved(file, folder) for file in files]


def use(path):
    model = Model(ModelFile.open(path))
    view = np.random.default_rng(0).integers(256, size=(model.card.size, model.card.size, 3), dtype=np.uint8)
    assert sum(model.probabilities([model.encode(view)["vector"]]).values()) == pytest.approx(1)
    assert model.file.identity.encode()


def spoiled_member(data, name, content):
    if data.draw(st.booleans()) or ".onnx" in name:
        return data.draw(spoiled_bytes(content))
    if name.endswith(".npy"):
        np.save(buffer := io.BytesIO(), data.draw(ARRAYS))
        return buffer.getvalue()
    card = json.loads(content)
    part = data.draw(st.sampled_from([card, card["outputs"][0], card["thresholds"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(JSON)
    return json.dumps(card)


def test_the_samples_are_sound(sound):
    for path in sound:
        use(path)


@pytest.mark.parametrize("sample", range(3))
@given(data=st.data())
def test_a_model_with_a_spoiled_member_runs_or_is_refused(sound, sample, data):
    path = sound[sample].with_name("spoiled.umbo")
    with zipfile.ZipFile(sound[sample]) as source, zipfile.ZipFile(path, "w") as archive:
        chosen = data.draw(st.sampled_from(source.namelist()))
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(name, spoiled_member(data, name, content) if name == chosen else content)
    with suppress(UmboError):
        use(path)


@given(data=st.data())
def test_a_spoiled_zip_runs_or_is_refused(sound, data):
    path = sound[0].with_name("spoiled.umbo")
    path.write_bytes(data.draw(spoiled_bytes(sound[1].read_bytes())))
    with suppress(UmboError):
        use(path)


@pytest.mark.parametrize(("name", "array"), [("scales", np.full(8, 1e-320)), ("textons", np.full((3, 8), 999, "f2"))])
def test_a_descriptor_that_would_overflow_is_refused(sound, name, array):
    file = ModelFile.open(sound[2])
    with pytest.raises(UmboError, match="fits its descriptor"):
        Model(ModelFile(file.card, b"", {**file.arrays, f"descriptor.{name}": array}))
