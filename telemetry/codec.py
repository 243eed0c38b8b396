"""The stored forms of samples. All are lossless, and each begins with the version of its format."""

import struct
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import cramjam
import numpy as np
from numpy.typing import NDArray
from pcodec import ChunkConfig, DeltaSpec, ModeSpec, standalone

from telemetry.meters import SLOT_MASK, Floats, Ints, Quantity, quantity_of
from telemetry.samples import Samples, Series, run_bounds

VERSION = 1
_COLUMNS = struct.Struct("<BBBI")  # version, columns stored as steps, all columns, their length
_CHUNK = struct.Struct("<Bb?II")  # version, decimal places, whether times are shared, meters, bytes of times

_AS_FLOATS = -1
_DECIMAL_PLACES = (0, 1, 2, 3, 6)
_FLOATS = ChunkConfig(compression_level=5)
# Telling pcodec what it would otherwise find by trial makes it several times faster.
_BY_DELTA_ORDER = [
    ChunkConfig(compression_level=5, mode_spec=ModeSpec.classic(), delta_spec=delta)
    for delta in (DeltaSpec.no_op(), DeltaSpec.try_consecutive(1), DeltaSpec.try_consecutive(2))
]
_DELTA_ORDERS: dict[int, int] = {
    Quantity.ENERGY_JOULES: 2,
    Quantity.CPU_ENERGY_JOULES: 2,
    Quantity.UTILIZATION_PERCENT: 0,
    Quantity.MEMORY_UTILIZATION_PERCENT: 0,
}


class _Chunk(NamedTuple):
    shared: bool  # Whether all its meters have the same times, which it then holds once.
    header: tuple[int, ...]  # The meters' slots and, unless times are shared, where each one's samples stop.
    times: Ints
    values: Floats


def columns_pack(columns: Sequence[NDArray[Any]], *, stepped: int = 0) -> bytes:
    """Eight-byte columns of one length, packed quickly rather than tightly. The first few may be stored as steps."""
    matrix = np.empty((len(columns), len(columns[0])), np.int64)
    for index, (row, column) in enumerate(zip(matrix, columns, strict=True)):
        if index < stepped:
            row[:1] = column[:1]
            np.subtract(column[1:], column[:-1], out=row[1:])
        else:
            row[:] = column.view(np.int64)
    return b"".join(
        [_COLUMNS.pack(VERSION, stepped, *matrix.shape), cramjam.lz4.compress_block(matrix.ravel().view(np.uint8).data)]
    )


def columns_unpack(blob: bytes) -> Ints:
    """The columns as the rows of a matrix. The caller views those of floats as such."""
    version, stepped, *shape = _COLUMNS.unpack_from(blob)
    _check(version)
    matrix = np.empty(shape, np.int64)
    if matrix.size:
        cramjam.lz4.decompress_block_into(memoryview(blob)[_COLUMNS.size :], matrix.ravel().view(np.uint8).data)
    for row in matrix[:stepped]:
        np.add.accumulate(row, out=row)
    return matrix


def samples_pack(samples: Samples, *more: Ints) -> bytes:
    return columns_pack([samples.keys, samples.times, samples.values, *more], stepped=2)


def samples_unpack(blob: bytes) -> Samples:
    keys, times, values = columns_unpack(blob)
    return Samples(keys, times, values.view(np.float64))


def chunk_encode(samples: Samples) -> bytes:
    """Compress the tidy samples of one subject and quantity."""
    bounds = run_bounds(samples.keys)
    slots, length = samples.keys[bounds[:-1]] & SLOT_MASK, int(bounds[1])
    shared = len(slots) * length == len(samples) and bool(
        (bounds[1:] - bounds[:-1] == length).all()
        and (samples.times.reshape(-1, length) == samples.times[:length]).all()
    )
    times = standalone.simple_compress(samples.times[:length] if shared else samples.times, _BY_DELTA_ORDER[1])
    places, numbers = _as_integers(samples.values)
    order = _DELTA_ORDERS.get(quantity_of(int(samples.keys[0])), 1)
    values = standalone.simple_compress(numbers, _FLOATS if places == _AS_FLOATS else _BY_DELTA_ORDER[order])
    index = (slots if shared else np.concatenate((slots, bounds[1:]))).astype("<u4")
    return b"".join([_CHUNK.pack(VERSION, places, shared, len(slots), len(times)), index.data, times, values])


def chunk_decode(blob: bytes, first_key: int) -> dict[int, Series]:
    """A chunk's series, given the key of its subject and quantity's slot 0."""
    return chunks_decode([blob], first_key)[0]


def chunks_decode(blobs: Iterable[bytes], first_key: int) -> list[dict[int, Series]]:
    """The same of several, in order. Neighbours whose meters are the same, and share their times, come as one."""
    found = []
    for (shared, index), run in groupby(map(_chunk_unpack, blobs), attrgetter("shared", "header")):
        if shared:
            _, _, times, values = zip(*run, strict=True)
            rows = np.concatenate([each.reshape(len(index), -1) for each in values], axis=1)
            found.append(_series(first_key, index, [np.concatenate(times)] * len(index), rows))
        else:
            slots, stops = index[: len(index) // 2], index[len(index) // 2 :]
            cuts = [*map(slice, (0, *stops), stops)]
            found += [
                _series(first_key, slots, [c.times[at] for at in cuts], [c.values[at] for at in cuts]) for c in run
            ]
    return found


def _chunk_unpack(blob: bytes) -> _Chunk:
    version, places, shared, meters, times_size = _CHUNK.unpack_from(blob)
    _check(version)
    index = struct.unpack_from(f"<{meters if shared else 2 * meters}I", blob, _CHUNK.size)
    start = _CHUNK.size + 4 * len(index)
    times = standalone.simple_decompress(blob[start : start + times_size])
    values = standalone.simple_decompress(blob[start + times_size :])
    return _Chunk(shared, index, times, values if places == _AS_FLOATS else values / 10.0**places)


def _series(first_key: int, slots: Sequence[int], times: Iterable[Ints], values: Iterable[Floats]) -> dict[int, Series]:
    return {first_key | slot: Series(at, read) for slot, at, read in zip(slots, times, values, strict=True)}


def _as_integers(values: Floats) -> tuple[int, Ints | Floats]:
    """Most readings are decimals of a few places, and compress far better as integers that restore them exactly."""
    probe = values[:: len(values) // 4 + 1].tolist()
    if np.abs(values).max() < 2**53:
        for places in _DECIMAL_PLACES:
            scale = 10.0**places
            if all(round(value * scale) / scale == value for value in probe):
                scaled = np.rint(values * scale)
                if (scaled / scale == values).all() and np.abs(scaled).max() < 2**62:
                    return places, scaled.astype(np.int64)
    return _AS_FLOATS, np.ascontiguousarray(values)


def _check(version: int) -> None:
    if version != VERSION:
        raise ValueError(f"Stored telemetry has format {version}; this release reads format {VERSION}.")
