"""Writes pixels as a PNG, still or animated. Pillow would, but has no build for a browser."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB = 8, 2


def png_of(frames: Sequence[np.ndarray], milliseconds: int = 0) -> bytes:
    """Each frame is indexed by row, column and channel, with values from 0 to 1. Several play in a loop."""
    height, width, _ = frames[0].shape
    chunks = [(b"IHDR", struct.pack(">IIBB3x", width, height, _BITS, _RGB))]
    if len(frames) == 1:
        chunks.append((b"IDAT", _compressed(frames[0])))
    else:
        # The chunks of the frames are numbered in one sequence. The first frame's data has no number.
        timing = struct.pack(">II8xHH2x", width, height, milliseconds, 1000)
        chunks.append((b"acTL", struct.pack(">I4x", len(frames))))
        chunks += [(b"fcTL", struct.pack(">I", 0) + timing), (b"IDAT", _compressed(frames[0]))]
        for number, frame in enumerate(frames[1:], 1):
            chunks.append((b"fcTL", struct.pack(">I", 2 * number - 1) + timing))
            chunks.append((b"fdAT", struct.pack(">I", 2 * number) + _compressed(frame)))
    return _SIGNATURE + b"".join(_chunk(*each) for each in [*chunks, (b"IEND", b"")])


def _compressed(frame: np.ndarray) -> bytes:
    rows = np.round(255 * frame).astype(np.uint8).reshape(len(frame), -1)
    return zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes())  # A row starts with its filter: 0 is none.


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
