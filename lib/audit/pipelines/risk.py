"""The risk paper's pipeline, and the calibrated test, on one planted data set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.audit.answers import Answer, true_crossing
from lib.audit.planted import Planted
from lib.indicators.composite import PROTECTIVE, build_indices, label_cuts, rescale, unscale
from lib.models.classifiers import ModelSettings
from lib.parameters import defaults_of
from lib.thresholds.rules.crossings import CrossingRule
from lib.thresholds.rules.turning_points import (
    hinge_fits,
    label_shap,
    sampled_cells,
    turning_points,
)

CROSSING, HINGE = "zero crossing", "hinge"


def scaled_and_labelled(data: Planted) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The shares on the model's scale, and whether each cell is high under each label."""
    defaults = defaults_of("risk")
    scaled = rescale(data.X.assign(hazard=data.y), reverse=PROTECTIVE)
    X = scaled[data.X.columns]
    index = build_indices(scaled[["hazard"]], X, defaults.stretch_indices).indices
    cuts = label_cuts(index, defaults.classes, defaults.high_classes, defaults.hazard_cut)
    return X, index[cuts.index] > cuts


def paper_rule(data: Planted) -> Iterator[Answer]:
    """The hazard classifier's turning point, read as a zero crossing and as a hinge.

    Neither has an interval. A hinge is reported where it is flat and then rising.
    """
    defaults = defaults_of("risk")
    X, labels = scaled_and_labelled(data)
    sample = sampled_cells(X, defaults.shap_cells, data.seed)
    shap = label_shap(X, labels["hazard"], ModelSettings.of(defaults, seed=data.seed), sample)
    crossings = turning_points(sample, shap, CrossingRule(fraction=defaults.lowess_fraction))
    fits = hinge_fits(sample, shap)
    for name in data.truths:
        fit, cover = fits.loc[name], data.X[name]
        crossing, hinge = unscale([crossings[name], fit["location"]], cover, name in PROTECTIVE)
        truth = true_crossing(data.effects[name], cover, crossing)
        yield Answer(CROSSING, name, bool(np.isfinite(crossing)), crossing, crossing=truth)
        yield Answer(HINGE, name, bool(fit["flat_then_rising"]), hinge, evidence=fit["delta_bic"])
