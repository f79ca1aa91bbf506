"""What a map shows, read back from its pixels, its scales and its legend."""

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.colors import to_hex

from lib import draw
from lib.geo.raster import blank_raster

CRS, WEST, SOUTH = 32633, 500_000, 5_000_000
COLOURS = {"Park": "#00ff00", "Lake": "#0000ff", "Town": "#ff0000"}


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def square(east, north, side=1):
    return shapely.box(*(1000 * np.array([east, north, east + side, north + side])))


def placed(shapes, **columns):
    return gpd.GeoDataFrame(
        columns, geometry=gpd.GeoSeries(shapes, crs=CRS).translate(WEST, SOUTH)
    ).set_axis(range(10, 10 + len(shapes)))


def colour_at(axis, east, north):
    axis.figure.canvas.draw()
    pixels = np.asarray(axis.figure.canvas.buffer_rgba())
    x, y = axis.transData.transform((WEST + 1000 * east, SOUTH + 1000 * north))
    return to_hex(pixels[len(pixels) - int(y), int(x)] / 255)


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_cell_does_not_paint_over_its_enclave_and_fills_all_its_parts():
    ring = shapely.union(square(0, 0, 3) - square(1, 1), square(4, 0))
    cells = placed([square(1, 1), ring])
    classes = pd.Series({11: "Town", 10: "Lake"})  # by index, not by order
    figure = draw.Canvas(cells, cells.geometry).class_maps({"Use": classes}, COLOURS)
    seen = [colour_at(figure.axes[0], *spot) for spot in [(1.5, 1.5), (0.5, 2.5), (4.5, 0.5)]]
    assert seen == [COLOURS["Lake"], COLOURS["Town"], COLOURS["Town"]]
    assert legend_of(figure) == ["Lake", "Town"]


def test_ground_without_a_cell_and_a_cell_without_a_value_are_told_apart():
    cells, area = placed([square(0, 0), square(1, 0), square(0, 1)]), placed([square(0, 0, 2)])
    figure = draw.Canvas(cells, area).value_maps({"Heat": pd.Series({10: 1.0, 11: 2.0})})
    assert legend_of(figure) == ["Cell with no value", "No cell"]
    assert colour_at(figure.axes[0], 0.5, 1.5) == to_hex(draw.PALE)


def test_a_raster_is_drawn_north_up_on_its_own_grid():
    area = placed([square(0, 0, 2)])
    raster = blank_raster(area.total_bounds, 1000, CRS).holding(np.array([[0, 1], [2, 2.0]]))
    (axis,) = draw.Canvas(outlines=area).class_maps({"Use": raster}, COLOURS).axes
    seen = [colour_at(axis, *spot) for spot in [(0.5, 1.5), (1.5, 1.5), (0.5, 0.5)]]
    assert seen == list(COLOURS.values())


@pytest.mark.parametrize("values", [[0] * 199 + [5], [3] * 200, [np.nan] * 200])
def test_a_scale_has_a_length_even_if_nearly_all_cells_are_alike(values):
    cells = placed([square(n % 20, n // 20) for n in range(200)])
    figure = draw.Canvas(cells, cells.geometry).value_maps({"Rare": np.array(values)})
    low, high = figure.axes[0].collections[0].get_clim()
    assert low < high and not any(value < low or value > high for value in values)


def test_each_districts_bar_is_its_own_mix_of_classes():
    cells = placed([square(n, 0) for n in range(6)], district=list("AAAABB"))
    canvas = draw.Canvas(cells, draw.districts_of(cells))
    chart = canvas.classes_by_district(np.array([2, 2, 2, 0, 0, 0]), COLOURS, "Use").axes[1]
    assert [label.get_text() for label in chart.get_yticklabels()] == ["B", "A"]
    town = [bar.get_width() for bar in chart.patches if to_hex(bar.get_fc()) == COLOURS["Town"]]
    assert town == [0, 75]
