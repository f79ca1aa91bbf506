import numpy as np
import pandas as pd
import pytest

from lib.geo.interpolation import idw

LINE = np.array([[0.0, 0], [1000, 0], [3000, 0]])


def test_idw_equals_gstat(shared):
    folder = shared / "answers/critic-jenks-idw"
    points, nodes = (
        pd.read_csv(folder / f"idw_meuse_{part}.csv") for part in ("points", "expected")
    )
    found = idw(points[["x", "y"]], points["zinc"], nodes[["x", "y"]])
    assert found == pytest.approx(nodes["zinc_idw"], abs=1e-4)


@pytest.mark.parametrize("power", [0.5, 2, 10])
def test_a_node_on_a_station_takes_its_value(power):
    assert idw(LINE, [1, 5, 9], LINE, power) == pytest.approx([1, 5, 9], abs=1e-12)


def test_two_stations_at_one_place_count_once():
    targets = [[0, 0], [500, 0]]
    assert idw([[0, 0], [0, 0], [1000, 0]], [1, 3, 10], targets) == pytest.approx([2, 6])


def test_a_station_without_a_value_is_left_out():
    assert idw(LINE, [2, np.nan, 7], [[1000, 0]]) == pytest.approx([3])
    assert np.isnan(idw(LINE, [np.nan] * 3, LINE)).all()


def test_equal_stations_give_an_exactly_flat_surface():
    assert set(idw(LINE, [78.3] * 3, np.random.default_rng(0).random((99, 2)) * 3000)) == {78.3}
