"""How many weather stations it takes to notice a break in the hazard."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from lib.audit.answers import answers_at_stations, answers_of_test, rates
from lib.audit.pipelines import beside_truth
from lib.audit.planted import PAPER_STATIONS, data_sets, interpolated

NETWORKS = (PAPER_STATIONS, 30, 60, 120, 250, 500)
AT_STATIONS, ON_MAP = "at the stations", "on the interpolated map"
SHAPES = ("straight", "broken")
POWER = 0.8


def one_run(
    seed: int,
    run: int,
    networks: Sequence[int] = NETWORKS,
    tested: Sequence[str] = (AT_STATIONS, ON_MAP),
) -> pd.DataFrame:
    """The calibrated test of one run's straight and broken effects, under each network."""
    rows = []
    for whole in data_sets("risk", run, seed):
        truths = {name: truth for name, truth in whole.truths.items() if truth.shape in SHAPES}
        data = replace(whole, truths=truths)
        for count, where in product(networks, tested):
            if where == AT_STATIONS:
                answers = answers_at_stations(data, count)
            else:
                answers = answers_of_test(interpolated(data, count))
            about = {"stations": count, "tested": where}
            rows += [about | beside_truth(data, answer) for answer in answers]
    return pd.DataFrame(rows)


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """For each network, place of the test and truth: how often a bend is reported, and located."""
    keys = ["stations", "tested", "truth"]
    return rates(runs, keys)[[*keys, "runs", "reported", "called_break"]].sort_values(keys)


def stations_needed(table: pd.DataFrame) -> float:
    """The smallest network in stations.csv that notices four breaks in five; else infinity."""
    enough = table[(table["truth"] == "broken") & (table["tested"] == AT_STATIONS)]
    enough = enough[enough["reported"] >= POWER]
    return min(enough["stations"], default=float("inf"))
