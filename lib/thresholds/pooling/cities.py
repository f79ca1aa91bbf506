"""A curve for each city, and the table of them with its pooled row."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.errors import InputError
from lib.parallel import parallel_map
from lib.prose import ALL_CITIES
from lib.thresholds.curve import EffectCurve
from lib.thresholds.effects import ALONE, AREA
from lib.thresholds.model import MixedModel
from lib.thresholds.pooling.means import areas_of, pooled_slope, slopes_of
from lib.thresholds.pooling.thresholds import common_threshold
from lib.thresholds.table import Measured, aligned, checked_table, labels_of, metres
from lib.thresholds.verdicts import LEVEL, verdict_table


def city_curves(
    X: pd.DataFrame,
    y: ArrayLike,
    features: Sequence[str],
    xy: Any,
    cities: Any,
    clusters: Any = None,
    seed: int = 0,
    reach: float | None = None,
    measured: Measured = (),
    tested: Mapping[str, Mapping[str, EffectCurve]] | None = None,
) -> dict[str, dict[str, EffectCurve]]:
    """`curves[feature][city]`, each from that city's rows alone, with the cities in parallel.

    `cities` labels each row, and a row without a label is left out. The other arguments are those
    of `effect_curve`. A GeoSeries is projected city by city, so cities may lie at any distance.
    Without a `reach`, each city has the default for its own cells.
    A city too small to fit keeps its name, with a curve of NaN and the reason in its test.
    The curves of an earlier call, as `tested`, lend their tests.
    """
    labels = labels_of(X, cities, "cities")
    if labels.shape[1] != 1:
        raise InputError(f"`cities` takes one column of labels, not {labels.shape[1]}.")
    label = labels.iloc[:, 0].reset_index(drop=True)
    rows_of = label.groupby(label).indices
    names = [str(city) for city in rows_of]
    if ALL_CITIES in names:
        raise InputError(f"'{ALL_CITIES}' names the pooled result. Rename or drop those rows.")
    response, places = aligned(y, X.index, "The response"), aligned(xy, X.index, "xy")
    response = np.asarray(response) if not hasattr(response, "iloc") else response
    places = np.asarray(places) if isinstance(places, list | tuple) else places
    if len(response) != len(X) or (places is not None and len(places) != len(X)):
        raise InputError(f"Each of the {len(X)} rows of predictors needs a response and a place.")
    checked_table(X, response, None, None, measured)  # a code stands out best among all the rows
    columns = (X, response, places, labels_of(X, clusters, "clusters"))
    tests = [{name: tested and tested[name][city].test for name in features} for city in names]
    tables = ([_rows(column, rows) for column in columns] for rows in rows_of.values())
    fitted = parallel_map(partial(_fit_city, seed, reach), zip(tables, tests, strict=True))
    return {
        feature: {city: curves[feature] for city, curves in zip(names, fitted, strict=True)}
        for feature in features
    }


def cities_table(curves: Mapping[str, EffectCurve], level: float = LEVEL) -> pd.DataFrame:
    """A row for each city, and the row `All cities` with the random-effects mean of their slopes.

    `slope` is for a cell alone and `area_slope` for a cell and all within `reach`; each is pooled
    with its like. Both are from `start` to `end`, the city's 5th and 95th percentiles. A city
    without one has no `weight` in the mean, and a `reason`. Verdicts control false discoveries
    across the cities at `level`. The pooled row has the median `reach`, and adds the range for a
    new city, `new_low` to `new_high`. Its verdict is `break` or `jump` for a shared threshold,
    `curve` where two or more cities bend without one, and else `no evidence`.
    """
    tests = verdict_table({(city, ""): curve.test for city, curve in curves.items()}, level)
    tests = tests.droplevel("feature").rename_axis("city")
    tests = tests.rename(columns={"low": "location_low", "high": "location_high"})
    slopes, areas = slopes_of(curves), areas_of(curves)
    pooled, threshold = pooled_slope(curves), common_threshold(curves, level)
    spans = pd.DataFrame([curve.span for curve in curves.values()], tests.index, ["start", "end"])
    place = ["location", "location_low", "location_high"]
    table = tests[["cells"]].join(
        [slopes, tests["verdict"], slopes_of(areas).set_axis(AREA, axis=1)]
    )
    table["reach"] = [curve.reach if curve.spline else np.nan for curve in curves.values()]
    table = table.join([spans, tests[[*place, "q_value"]]])
    table[["bend_start", "bend_end"]] = [
        curves[city].bends_most if verdict == "curve" else (np.nan, np.nan)
        for city, verdict in tests["verdict"].items()
    ]
    table["weight"] = pooled.weights
    table["reason"] = tests["reason"]

    tested = tests["verdict"][tests["verdict"] != "too few"]
    row: dict[str, Any] = dict(zip(place, threshold.location, strict=True))
    if len(tested) < 2:
        row["verdict"] = tested.iloc[0] if len(tested) else "too few"
        row |= tests.loc[tested.index, place].max().to_dict()
    elif threshold.verdict == "shared":
        row["verdict"] = tested[list(threshold.sharp)].mode().iloc[0]
    else:
        row["verdict"] = "no evidence" if threshold.verdict == "too few" else "curve"
    row |= dict(zip(ALONE, pooled.mean, strict=True))
    of_areas = pooled_slope(areas)
    row |= dict(zip(AREA, of_areas.mean, strict=True)) | {"reach": table["reach"].median()}
    row |= {"area_new_low": of_areas.new_city.low, "area_new_high": of_areas.new_city.high}
    row |= {"new_low": pooled.new_city.low, "new_high": pooled.new_city.high, "reason": ""}
    row["cells"] = table.loc[slopes.index, "cells"].sum()
    return pd.concat([table, pd.DataFrame([row], [ALL_CITIES])]).rename_axis("city")


def _rows(values: Any, rows: np.ndarray) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[rows].reset_index(drop=True)
    return None if values is None else values[rows]


def _fit_city(seed: int, reach: float | None, task: tuple) -> dict[str, EffectCurve]:
    (X, y, xy, clusters), tests = task
    xy = None if xy is None else metres(xy)
    model = MixedModel(X, y, xy, clusters, reach, measured="all")
    return {feature: model.curve(feature, seed, test) for feature, test in tests.items()}
