"""pydicom inflates a deflated file whole, even to read its header, so the size is checked before it does."""

import os
import zlib
from typing import BinaryIO

from pydicom.filereader import read_dataset, read_preamble
from pydicom.uid import DeflatedExplicitVRLittleEndian

from umbo.media import limits
from umbo.media.errors import MediaError

_META_GROUP = 2
_STEP_BYTES = 1 << 14  # inflates to at most 17 MB


def check_inflated_size(file: BinaryIO) -> None:
    read_preamble(file, force=False)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag >> 16 != _META_GROUP)
    if meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian:
        limits.check_bytes(_size_of(file), limits.MAX_PHOTO_BYTES)
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (part := file.read(_STEP_BYTES)):
            if (size := size + len(inflater.decompress(part))) > limits.MAX_PHOTO_BYTES:
                raise MediaError(
                    f"The file is too large: deflated DICOM may unpack to {limits.MAX_PHOTO_BYTES / 1e9:g} GB. "
                    "Export it uncompressed or as baseline JPEG."
                )
    file.seek(0)


def _size_of(file: BinaryIO) -> int:
    position, size = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(position)
    return size
