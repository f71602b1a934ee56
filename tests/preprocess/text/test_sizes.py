import pytest

from preprocess.text.sizes import magnitude, parse_size


@pytest.mark.parametrize("text", ["1e-3k", "10e-1", "0.5", "-1", "lots"])
def test_what_is_no_whole_size_is_refused(text):
    with pytest.raises(ValueError, match="is not a size"):
        parse_size(text)


def test_sizes_and_shares_have_one_order():
    texts = ["char", "3e-05", "0.5", "500", "4k", "1m", "all"]
    assert [*map(magnitude, texts)] == [0, 3e-5, 0.5, 500, 4000, 1e6, float("inf")]
