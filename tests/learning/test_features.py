import numpy as np
import polars as pl

from icnsim.learning.features import BINS, MOST_INPUTS, choose_encoding, count_inputs, encode


def inputs_set(features, encoding=None):
    encoding = encoding or choose_encoding(features)
    width = min(count_inputs(encoding), MOST_INPUTS)
    words = encode(features, len(features), encoding, width)
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    return [np.flatnonzero(row).tolist() for row in bits], width


def test_labels_get_an_input_each_and_strangers_share_one():
    encoding = choose_encoding(pl.DataFrame({"kind": ["b", "a", None, "b"]}))
    features = pl.DataFrame({"kind": ["a", "b", "new", None]})
    assert inputs_set(features, encoding) == ([[0], [1], [2], [2]], 3)


def test_numbers_of_any_scale_fall_in_ordered_bins():
    features = pl.DataFrame({"n": [10.0**i for i in range(32)] + [None]})
    assert inputs_set(features) == ([[i // 2] for i in range(32)] + [[BINS]], BINS + 1)


def test_a_content_sets_inputs_only_for_the_tags_that_it_has():
    tags = pl.DataFrame({f"tags={i}": [float(i in (3, 249)), 0.0, None] for i in range(250)})
    assert inputs_set(tags) == ([[3, 249], [], []], 250)


def test_values_share_inputs_beyond_the_most():
    tags = pl.DataFrame({f"tags={i}": [float(i == MOST_INPUTS + 5)] for i in range(300)})
    assert inputs_set(tags) == ([[5]], MOST_INPUTS)
