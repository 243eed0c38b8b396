import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telemetry import codec
from telemetry.meters import Quantity, meter_key
from telemetry.samples import Samples

decimals = st.builds(lambda digits, places: digits / 10**places, st.integers(-(10**15), 10**15), st.integers(0, 7))
values = st.sampled_from([st.floats(allow_nan=False, allow_infinity=False), decimals, st.integers(0, 2**63).map(float)])
rows = values.flatmap(
    lambda value: st.lists(
        st.tuples(st.sampled_from([0, 1, 2**31 - 1]), st.integers(0, 3) | st.integers(0, 2**41), value), min_size=1
    )
)


def samples_of(rows, first_key=0):
    slots, times, readings = zip(*rows, strict=True)
    return Samples(np.array(slots) + first_key, np.array(times), np.array(readings))


def listed(samples):
    return list(zip(samples.keys.tolist(), samples.times.tolist(), samples.values.tolist(), strict=True))


@given(rows, st.sampled_from(Quantity))
def test_a_chunk_gives_back_exactly_what_went_in(rows, quantity):
    samples = samples_of(rows, meter_key(7, quantity)).tidy()
    assert listed(Samples.of(codec.chunk_decode(codec.chunk_encode(samples), meter_key(7, quantity)))) == listed(
        samples
    )
    assert listed(codec.samples_unpack(codec.samples_pack(samples))) == listed(samples)


@given(st.lists(st.tuples(st.sampled_from([(0, 1), (0, 2), (0,)]), st.integers(1, 3), st.booleans()), min_size=1))
def test_chunks_read_together_give_each_meter_its_own_samples_in_order(shapes):
    parts = [
        samples_of([(s, 100 * hour + n + s * ragged, hour + n / 10**s) for s in slots for n in range(length)])
        for hour, (slots, length, ragged) in enumerate(shapes)
    ]
    found = Samples.joined([Samples.of(each) for each in codec.chunks_decode(map(codec.chunk_encode, parts), 0)])
    assert sorted(listed(found), key=lambda sample: sample[0]) == sorted(listed(Samples.joined(parts)))


@given(rows, st.lists(st.sampled_from([0, 1, 2**25]), min_size=1), st.booleans())
def test_tidying_keeps_the_highest_of_repeats_or_the_last(rows, subjects, replace):
    rows = [(meter_key(subjects[n % len(subjects)], 1, slot), *rest) for n, (slot, *rest) in enumerate(rows)]
    plain = {}
    for key, time, value in rows:
        plain[key, time] = value if replace else max(value, plain.get((key, time), value))
    assert listed(samples_of(rows).tidy(replace=replace)) == sorted((*at, value) for at, value in plain.items())


def test_a_format_from_a_later_release_is_not_misread():
    blob = codec.chunk_encode(samples_of([(0, 1, 1.0)]))
    with pytest.raises(ValueError, match="format 2"):
        codec.chunk_decode(b"\x02" + blob[1:], 0)
