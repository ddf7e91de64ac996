from release import surface


def test_nothing_released_has_gone():
    assert sorted(surface.released() - surface.current()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(surface.current() - surface.released()) == [], "if meant, run tests/release/surface.py"
