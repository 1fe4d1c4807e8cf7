"""The model file: one zip of a JSON card, ONNX graphs and plain arrays. Nothing in it is run as code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from umbo.arrays import Floats
from umbo.errors import UmboError
from umbo.model.card import FORMAT_VERSION, Card

MAX_MODEL_BYTES = 1 << 30
_MAX_CARD_BYTES = 1 << 24
_CARD, _ARRAYS = "card.json", "arrays/"


class ModelError(UmboError):
    """A model file that cannot be used."""


@dataclass(frozen=True)
class ModelFile:
    card: Card
    encoder: bytes
    """Empty for a descriptor."""
    arrays: Mapping[str, Floats]
    head: bytes = b""
    """Empty for a linear head."""
    quality_filter: bytes = b""

    @property
    def graphs(self) -> dict[str, bytes]:
        """Those that the card calls for."""
        return {name: getattr(self, name) for name in _graph_names(self.card)}

    @cached_property
    def identity(self) -> str:
        """A short name that changes with the weights or the card. It tells models apart; it is no seal."""
        digest = hashlib.sha256(self.card.model_dump_json(exclude_defaults=True).encode())
        for graph in self.graphs.values():
            digest.update(zlib.crc32(graph).to_bytes(4))
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].tobytes())
        return f"{self.card.recipe}-{digest.hexdigest()[:10]}"

    def save(self, path: Path) -> None:
        """Write the file whole or not at all. The same model gives the same bytes."""
        members = {_CARD: self.card.model_dump_json(indent=1).encode()}
        members |= {f"{name}.onnx": graph for name, graph in self.graphs.items()}
        for name, array in sorted(self.arrays.items()):
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{_ARRAYS}{name}.npy"] = buffer.getvalue()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        with zipfile.ZipFile(partial, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        partial.replace(path)

    @classmethod
    def open(cls, path: Path) -> "ModelFile":
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._read(archive)
        except OSError as error:
            cause = f"cannot be opened: {error.strerror or error}"
        except ModelError as error:
            cause = str(error)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"has a faulty card: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        except Exception as error:  # zip, JSON and NumPy each raise several kinds on damaged bytes
            cause = f"is damaged or is no Umbo model ({error})"
        raise ModelError(f'The model "{path}" {cause}.')

    @classmethod
    def _read(cls, archive: zipfile.ZipFile) -> "ModelFile":
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_MODEL_BYTES or archive.getinfo(_CARD).file_size > _MAX_CARD_BYTES:
            raise ModelError(f"unpacks to more than the limit of {MAX_MODEL_BYTES >> 20} MiB")
        card = json.loads(archive.read(_CARD))
        if card["format_version"] > FORMAT_VERSION:
            raise ModelError("was made by a newer Umbo. Upgrade Umbo to use it")
        arrays = {
            name.removeprefix(_ARRAYS).removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
            for name in archive.namelist()
            if name.startswith(_ARRAYS)
        }
        if not all(array.dtype.kind in "biuf" and np.isfinite(array).all() for array in arrays.values()):
            raise ModelError("holds numbers that are not finite")
        checked, graphs = Card.model_validate(card), {"encoder": b""}
        for name in _graph_names(checked):
            if f"{name}.onnx" not in archive.namelist():
                raise ModelError(f'lacks "{name}.onnx", which its card calls for')
            graphs[name] = archive.read(f"{name}.onnx")
        return cls(checked, arrays=arrays, **graphs)


def _graph_names(card: Card) -> list[str]:
    has = {"encoder": card.encoder == "onnx", "head": card.head == "onnx", "quality_filter": card.quality_filter}
    return [name for name, has_it in has.items() if has_it]
