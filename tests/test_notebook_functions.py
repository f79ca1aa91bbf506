"""The small functions that the notebooks define in front of the reader."""

import numpy as np
import pandas as pd
import pytest

from lib import models
from lib.errors import InputError
from tests.chapters import defined_in

LINE = np.array([[0, 0], [1000, 0], [3000, 0]])


def test_each_city_has_its_own_hemispheres_spring():
    southern_spring = defined_in("20_phenology_data").southern_spring
    cities = ["North", "South", "South", "From July"]
    cells = pd.DataFrame({"city": cities, "lat": [40, -34, -34, -34]})
    days = pd.DataFrame([[260, 262], [260, 262], [100, np.nan], [80, 82]])
    assert southern_spring(cells, days < 150, days > 212).tolist() == [False, True, True, False]


@pytest.mark.parametrize("km", [500.1, np.inf, np.nan])
def test_a_far_station_is_refused_by_the_parameters_name(km):
    refuse_distant = defined_in("30_risk_data").refuse_distant
    refuse_distant(["near"], [500], 500)
    with pytest.raises(InputError, match=r"'far' lies .*swapped.*`risk\.max_station_km"):
        refuse_distant(["near", "far"], [0, km], 500)


def test_a_hidden_station_is_foretold_from_the_others():
    """Its neighbours are 1 km and 2 km away, so they weigh 4 to 1."""
    leave_one_out = defined_in("31_risk_hazard").leave_one_out
    values = pd.Series([2, 4, 7], ["a", "b", "c"])
    assert leave_one_out(LINE, values, 2)[1] == pytest.approx(3)
    assert leave_one_out(LINE, values, 0)[1] == pytest.approx(4.5)


def test_hiding_a_station_hides_its_twin():
    leave_one_out = defined_in("31_risk_hazard").leave_one_out
    twins = np.array([[0, 0], [0, 0], [900, 0]])
    assert leave_one_out(twins, pd.Series([1, 3, 10]), 2) == pytest.approx([10, 10, 2])


def test_label_agreement():
    label, other = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 0]], bool)
    agreement = defined_in("33_risk_indices").label_agreement(label, other)
    assert agreement == {"changed": 40, "overlap": 50}


def test_a_place_is_resampled_with_both_its_periods():
    stations = pd.DataFrame({"x": np.tile(1000 * np.arange(300), 2), "y": 0})
    kept = defined_in("33_risk_indices").resampled_stations(stations, np.random.default_rng(0))
    assert kept["x"].value_counts().eq(2).all()
    assert len(kept) / len(stations) == pytest.approx(1 - 1 / np.e, abs=0.05)


def test_a_surface_has_its_first_share_along_the_columns():
    X = pd.DataFrame(np.random.default_rng(0).random((500, 3)), columns=list("abc"))
    settings = models.ModelSettings(20, 2, 0.3, 10, 3, 0.3, 0, True)
    booster = models.fit_classifier("xgboost", X, X["c"] > 0.5, settings)
    steps = {"c": np.array([0.1, 0.9]), "a": np.array([0.1, 0.5, 0.9])}
    surface = defined_in("35_risk_shap").probability_surface(booster, steps, X.median())
    assert surface.round().tolist() == [[0, 1]] * 3
