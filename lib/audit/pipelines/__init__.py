"""Each paper's whole pipeline, and the calibrated test, on one planted data set.

A study's module has `paper_rule(data)` and `calibrated_test(data)`. Each yields an `Answer`
for every predictor in `data.truths`.
"""

from typing import Any

from lib.audit.answers import Answer
from lib.audit.pipelines import heat, phenology, risk
from lib.audit.planting import Planted

PLACES = ["planted", "crossing", "location", "low", "high"]
RULES = {
    "heat": heat.paper_rule,
    "phenology": phenology.paper_rule,
    "risk": risk.paper_rule,
    "risk-stations": risk.paper_rule,
}
TESTS = {
    "heat": heat.calibrated_test,
    "phenology": phenology.calibrated_test,
    "risk": risk.calibrated_test,
    "risk-stations": risk.calibrated_at_stations,
}


def beside_truth(data: Planted, answer: Answer) -> dict[str, Any]:
    """An answer beside its truth, with places in standard deviations from the predictor's mean."""
    x = data.X[answer.feature][data.examined]
    shape, planted = data.truths[answer.feature]
    row = {"truth": shape, **answer._asdict(), "planted": planted}
    # SHAP is centred on the cells of the model, which for phenology span three cities.
    modelled = data.X[phenology.modelled(data)] if data.y.ndim == 2 else data.X
    centre, spread = modelled[answer.feature].mean(), x.std(ddof=0)
    return row | {key: (row[key] - centre) / spread for key in PLACES}
