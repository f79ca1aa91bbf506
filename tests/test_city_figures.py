"""Figures of many cities: true scales, and legends of what is drawn."""

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from lib import draw
from lib.models.lowess import Curve
from tests.chapters import defined_in

chapter = defined_in("25_phenology_robustness")


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_an_outlier_is_written_at_the_edge_and_sets_no_scale():
    pairs = pd.DataFrame({"a": np.linspace(1, 2, 15), "b": [*np.linspace(1, 2, 14), 40]})
    _, axis = plt.subplots()
    chapter.mark_pairs(axis, pairs)
    assert axis.get_xlim()[1] < 3 and [text.get_text() for text in axis.texts] == ["40"]


def test_a_dependence_legend_leaves_out_what_no_panel_shows():
    figure, axis = plt.subplots(layout="constrained")
    x = np.linspace(-1, 1, 5)
    draw.shap_dependence(axis, x, x, Curve(x, x))
    draw.mark_thresholds(axis, [0], label="Crossing")
    draw.legend(figure)
    assert legend_of(figure) == ["LOWESS", "Crossing"]


def test_the_atlas_has_true_scale_bars_and_keys_only_its_classes():
    boxes = [shapely.box(n, 60, n + 0.4, 60.1) for n in range(13)]
    cells = gpd.GeoDataFrame({"city": pd.Categorical(range(13))}, geometry=boxes, crs=4326)
    classes = pd.Series(pd.Categorical(["early"] * 12, ["early", "late"]))
    figure, [(axis, canvas)] = draw.city_canvases(cells)
    canvas.paint_classes(axis, classes, {"early": "b", "late": "r"}, "No data")
    draw.legend(figure)
    assert legend_of(figure) == ["Early", "No data"]
    bars, shapes = axis.collections[0], axis.collections[13]
    width, bar = (np.ptp(drawn.get_paths()[0].vertices[:, 0]) for drawn in (shapes, bars))
    metres = Geod(ellps="WGS84").inv(0, 60.05, 0.4, 60.05)[2]
    assert axis.texts[2].get_text() == "5 km"
    assert 5000 * width / bar == pytest.approx(metres, rel=0.01)
