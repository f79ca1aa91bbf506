"""Each paper's whole pipeline, and the calibrated test, on one planted data set.

Each takes the data, and yields an `Answer` for every predictor in `data.truths`.
"""

from collections.abc import Callable, Iterator
from typing import Any

from lib.audit.answers import Answer, answers_at_stations, answers_of_test
from lib.audit.pipelines import heat, phenology, risk
from lib.audit.planting import Planted

PLACES = ["planted", "crossing", "location", "low", "high"]
RULES = {
    "heat": heat.paper_rule,
    "phenology": phenology.paper_rule,
    "risk": risk.paper_rule,
    "risk-stations": risk.paper_rule,
}
TESTS: dict[str, Callable[[Planted], Iterator[Answer]]] = {
    "heat": heat.calibrated_test,
    "phenology": answers_of_test,
    "risk": answers_of_test,
    "risk-stations": answers_at_stations,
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
