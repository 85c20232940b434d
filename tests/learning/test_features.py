import polars as pl

from icnsim.learning.features import BINS, choose_encoding, encode


def test_labels_get_an_input_each_and_strangers_share_one():
    encoding = choose_encoding(pl.DataFrame({"kind": ["b", "a", None, "b"]}))
    inputs, width = encode(pl.DataFrame({"kind": ["a", "b", "new", None]}), 4, encoding)
    assert (inputs[:, 0].tolist(), width) == ([0, 1, 2, 2], 3)


def test_numbers_of_any_scale_fall_in_ordered_bins():
    features = pl.DataFrame({"n": [10.0**i for i in range(32)] + [None]})
    inputs, width = encode(features, 33, choose_encoding(features))
    assert inputs[:, 0].tolist() == [i // 2 for i in range(32)] + [BINS]
    assert width == BINS + 1
