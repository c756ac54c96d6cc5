import pytest

from optimizer.support.text import dollars


@pytest.mark.parametrize(
    ("usd", "text"),
    [
        (None, "unknown"),
        (0, "$0.00"),
        (0.000155, "$0.000155"),
        (0.000204, "$0.000204"),
        (0.0000012345, "$0.00000123"),
        (0.04091, "$0.0409"),
        (0.5, "$0.50"),
        (0.9999, "$1.00"),
        (1234.567, "$1,234.57"),
        (-0.0125, "-$0.0125"),
    ],
)
def test_money_keeps_the_digits_that_tell_small_sums_apart(usd, text):
    assert dollars(usd) == text
