import pytest

from minigds import errors


def test_delimiters_are_read_up_to_a_null(db):
    """As on the reference server."""
    assert db.run("RETURN split(',', $d)", d=[None, 1]).single()[0] is None
    with pytest.raises(errors.Error, match="Type mismatch"):
        db.run("RETURN split(',', $d)", d=[1, None])
