from decimal import Decimal

from hypothesis import example, given
from hypothesis import strategies as st

from minigds.values.text import float_text


@given(
    st.floats(1e-5, 9e-4) | st.floats(1e7, 1e17) | st.floats(5e-324, 9e-4) | st.floats(1e7, 1e308)
)
@example(1e7)
@example(1e-4)
@example(1e-5)
def test_the_exponent_form_has_the_shortest_digits(value):
    number = Decimal(repr(value)).normalize()
    first, *others = map(str, number.as_tuple().digits)
    expected = f"{first}.{''.join(others) or 0}E{number.adjusted()}"
    assert (float_text(value), float_text(-value)) == (expected, f"-{expected}")
