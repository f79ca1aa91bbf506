"""The risk paper's pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Iterator

import numpy as np

from lib.audit.answers import Answer, answer_of_test
from lib.audit.planted import Planted
from lib.indicators.composite import PROTECTIVE, build_indices, label_cuts, rescale, unscale
from lib.models.classifiers import ModelSettings
from lib.parameters import defaults_of
from lib.thresholds import break_test
from lib.thresholds.rules.crossings import CrossingRule
from lib.thresholds.rules.turning_points import label_shap, sampled_cells, turning_points


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The classifier's turning point under both readings of the label. It has no interval."""
    defaults = defaults_of("risk")
    settings = ModelSettings.of(defaults, seed=data.seed)
    rule = CrossingRule(fraction=defaults.lowess_fraction)
    scaled = rescale(data.X.assign(hazard=data.y), reverse=PROTECTIVE)
    X = scaled[data.X.columns]
    index = build_indices(scaled[["hazard"]], X, defaults.stretch_indices).indices
    cuts = label_cuts(index, defaults.classes, defaults.high_classes, defaults.hazard_cut)
    sample = sampled_cells(X, defaults.shap_cells, data.seed)
    for label in cuts.index:
        shap = label_shap(X, index[label] > cuts[label], settings, sample)
        points = turning_points(sample, shap, rule)
        for name in data.truths:
            cover = unscale(points[name], data.X[name], name in PROTECTIVE).item()
            yield Answer(f"turning point, {label} label", name, bool(np.isfinite(cover)), cover)


def calibrated_test(data: Planted) -> Iterator[Answer]:
    """The break test on the hazard itself."""
    for name in data.truths:
        yield answer_of_test(name, break_test(data.X, data.y, name, data.xy, data.seed))
