"""The risk paper's pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Iterator

import numpy as np

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import Planted
from lib.indicators import composite
from lib.models.classifiers import ModelSettings
from lib.thresholds import break_test
from lib.thresholds.rules.turning_points import index_turning_points


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The classifier's turning point under both readings of the label. It has no interval."""
    protective = ["GreenPct", "WaterPct"]
    scaled = composite.rescale(data.X.assign(hazard=data.y), reverse=protective)
    shares = scaled[data.X.columns]
    sensitivity = shares @ composite.critic_weights(shares)
    parts = composite.rescale(scaled[["hazard"]].assign(sensitivity=sensitivity))
    labelled = {"hazard": parts["hazard"], "risk": parts @ composite.critic_weights(parts)}
    for label, index in labelled.items():
        points = index_turning_points(shares, index, ModelSettings(seed=data.seed))
        for name in data.truths:
            cover = composite.unscale(points[name], data.X[name], name in protective).item()
            yield Answer(f"turning point, {label} label", name, bool(np.isfinite(cover)), cover)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the hazard itself."""
    for name in data.truths:
        yield answer_of_test(name, break_test(data.X, data.y, name, data.xy, data.seed))
