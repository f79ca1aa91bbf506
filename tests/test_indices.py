import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from mapclassify import FisherJenks
from scipy.stats import entropy

from lib.errors import InputError
from lib.indicators.composite import (
    critic_weights,
    jenks_breaks,
    rescale,
    unscale,
)
from tests.chapters import defined_in

chapter = defined_in("33_risk_indices")
METHODS = [critic_weights, chapter.entropy_weights, chapter.equal_weights]


def answer(shared, name):
    return json.loads((shared / "answers/critic-jenks-idw" / name).read_text())


def random_table(seed=0):
    return pd.DataFrame(np.random.default_rng(seed).gamma(2, size=(60, 3)), columns=list("abc"))


def test_critic_equals_the_published_example(shared):
    known = answer(shared, "critic_diakoulaki1995.json")
    weights = critic_weights(rescale(pd.DataFrame(known["matrix"])))
    assert weights.tolist() == pytest.approx(known["weights"], abs=1e-8)


@pytest.mark.parametrize("offset", [0, 1e5])
def test_jenks_equals_the_published_example(shared, offset):
    known = answer(shared, "jenks71.json")
    values = np.array(known["values"]) + offset
    breaks = jenks_breaks(values)
    assert breaks - offset == pytest.approx(known["breaks"][1:])
    assert np.bincount(chapter.classify(values, breaks)).tolist() == known["counts"]


@pytest.mark.parametrize("seed", range(5))
def test_jenks_equals_an_exhaustive_search(seed):
    values = np.sort(np.random.default_rng(seed).gamma(2, size=25))
    best = min(
        combinations(range(1, 25), 2),
        key=lambda cuts: sum(len(part) * part.var() for part in np.split(values, cuts)),
    )
    assert jenks_breaks(values[::-1], 3).tolist() == values[[best[0] - 1, best[1] - 1, -1]].tolist()


@pytest.mark.parametrize("classes", [2, 5, 9])
def test_jenks_equals_mapclassify(classes):
    rng = np.random.default_rng(classes)
    for values in (rng.gamma(2, size=1000), rng.poisson(9, 300), np.arange(100)):
        values = (values - values.mean()) / values.std()
        assert jenks_breaks(values, classes).tolist() == FisherJenks(values, classes).bins.tolist()


def test_jenks_of_many_normal_values_is_the_known_optimal_quantiser():
    """Max (1960) gives ±0.382 and ±1.244 for five levels."""
    values = np.random.default_rng(0).standard_normal(200_000)
    assert jenks_breaks(values)[:4] == pytest.approx([-1.244, -0.382, 0.382, 1.244], abs=0.04)
    assert jenks_breaks(values)[-1] == values.max()


def test_too_few_values_for_the_classes():
    with pytest.raises(InputError, match="2 distinct values, too few for 5 classes"):
        jenks_breaks([0, 1] * 50)


def test_entropy_weights_agree_with_scipy():
    scaled = rescale(random_table())
    information = 1 - entropy(scaled, base=len(scaled))
    assert chapter.entropy_weights(scaled).tolist() == pytest.approx(
        information / information.sum()
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 78.3 + 1e-13 * np.arange(60)])
def test_a_constant_indicator_has_no_weight_and_moves_no_other(method, level):
    table = random_table()
    scaled = rescale(table.assign(flat=level), reverse=["flat"])
    assert (scaled["flat"] == 0).all()
    assert method(scaled).tolist() == pytest.approx([*method(rescale(table)), 0])


@pytest.mark.parametrize("method", METHODS)
def test_weights_without_conflict_or_without_variation(method):
    x = random_table()["a"]
    assert method(rescale(pd.DataFrame({"a": x, "b": 2 * x}))).tolist() == pytest.approx([0.5] * 2)
    assert method(rescale(pd.DataFrame({"a": x, "b": 1}))).tolist() == [1, 0]


def test_no_index_is_made_where_nothing_varies():
    with pytest.raises(InputError, match="a and b: none varies"):
        critic_weights(rescale(pd.DataFrame({"a": [0, 0], "b": 1})))


def test_a_reversed_scale_and_its_inverse():
    cover = pd.DataFrame({"green": [10.0, 30, 90]})
    assert rescale(cover, ["green"])["green"].tolist() == [1, 0.75, 0]
    assert unscale([0.75], cover["green"], reverse=True) == [30]
