import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from icnsim.units import Bytes, Rate

SIZES = {"100GB": 10**11, "1.5 MiB": 1_572_864, "8.2mb": 8_200_000, "1,5kB": 1500, "2 bytes": 2}
SIZES |= {"0.1KiB": 102, "1e6": 10**6, 6e7: 6 * 10**7, np.int64(7): 7, str(2**60 - 1): 2**60 - 1}
RATES = {"1Gbps": 1e9, "10 mbps": 1e7, "10MBps": 8e7, "2 MB/s": 1.6e7, "1 Kibit/s": 1024}
RATES |= {"10G": 1e10, "100mbit": 1e8, "1e8": 1e8, 5: 5}


@pytest.mark.parametrize(("kind", "cases"), [(Bytes, SIZES), (Rate, RATES)])
def test_numbers_and_text_with_units(kind, cases):
    assert {given: TypeAdapter(kind).validate_python(given) for given in cases} == cases


@pytest.mark.parametrize(
    ("kind", "given", "cause"),
    [
        (Bytes, "1Gbps", "is not a size such as 100GB"),
        (Bytes, "1Gb", "is not a size"),
        (Bytes, "1,500", "is ambiguous"),
        (Bytes, "-1kB", "greater than or equal to 0"),
        (Bytes, 1.5, "fractional"),
        (Bytes, "1e9999GB", "finite"),
        (Rate, "1GB", "is not a rate such as 1Gbps"),
        (Rate, "fast", "is not a number"),
        (Rate, 0, "greater than 0"),
        (Rate, [1], "finite"),
    ],
)
def test_a_bad_one_is_refused(kind, given, cause):
    with pytest.raises(ValidationError, match=cause):
        TypeAdapter(kind).validate_python(given)
