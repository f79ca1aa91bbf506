"""How often the test and the effect curve are right in each scenario."""

import numpy as np
import pandas as pd

from lib.audit.answers import answer_of_test, holds, rates
from lib.audit.scenarios import FEATURE, NO_SPILL, SCENARIOS, SPILL_OVER, SPILLED, simulate
from lib.audit.shapes import Effect
from lib.thresholds import EffectCurve, effect_curve
from lib.thresholds.curve import LEVELLED

TRUTHS = ("straight", "curved", "broken")  # the shapes that each scenario is run with
_MORE = ("S-curve", "decay", "hump", "two breaks")
_EXTRA = {
    "smooth fields": (*_MORE, "rounded corner", "jump"),
    "correlated predictors": _MORE,
    "skewed predictors": (*_MORE, "jump"),
}
TRIALS = [(name, truth) for name in SCENARIOS for truth in (*TRUTHS, *_EXTRA.get(name, ()))]
INTERVALS = ("band", "slope", "change", "levels_off", "area_band", "area_slope")


def one_run(scenario: str, truth: str, rng: np.random.Generator) -> pd.DataFrame:
    """Simulate and fit one data set. Locations are in standard deviations."""
    data = simulate(scenario, truth, rng)
    reach = 0 if scenario == NO_SPILL else None
    curve = effect_curve(data.X, data.y, FEATURE, data.xy, reach=reach, measured="all")
    x, effect = data.X[FEATURE].to_numpy(), data.effects[FEATURE]
    spilled = SPILLED if scenario == SPILL_OVER else 0
    row = {"scenario": scenario, "truth": truth, "planted": data.truths[FEATURE].location}
    row |= answer_of_test(FEATURE, curve.test)._asdict()
    row |= marks_of_curve(curve, lambda values: effect(values) - spilled * values, x)
    area = marks_of_curve(curve.area, effect, x) if curve.area else {}
    row |= {f"area_{name}": area.get(name, np.nan) for name in ("band", "slope", "band_width")}
    return pd.DataFrame([row])


def marks_of_curve(curve: EffectCurve, effect: Effect, x: np.ndarray) -> dict[str, float]:
    """Whether each interval holds the truth, the band's mean width, and the curve's RMS error.

    The change is that between the quartiles. `levels_off` is NaN where the curve gives none.
    """
    table, span, quartiles = curve.table, np.array(curve.span), np.quantile(x, [0.25, 0.75])
    truth = effect(table["x"].to_numpy()) - effect(x).mean()
    fine = np.linspace(span[0], span[1], 2001)
    rise = effect(fine) - effect(fine[:1])
    levelled = fine[np.argmax(rise * np.sign(rise[-1]) >= LEVELLED * abs(rise[-1]))]
    return {
        "band": float(((table["low"] <= truth) & (truth <= table["high"])).all()),
        "slope": holds(curve.slope, rise[-1] / np.ptp(span)),
        "change": holds(curve.change(*quartiles), np.diff(effect(quartiles))[0]),
        "levels_off": holds(curve.levels_off, levelled) if curve.levels_off else np.nan,
        "band_width": (table["high"] - table["low"]).mean(),
        "curve_error": np.sqrt(np.mean((table["effect"] - truth) ** 2)),
    }


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The test's `rates` and the curve's marks by scenario and truth."""
    keys = ["scenario", "truth"]
    marks = runs[[*keys, *INTERVALS, "band_width", "area_band_width", "curve_error"]]
    marks = marks.assign(called_jump=runs["verdict"] == "jump").groupby(keys)
    checks = runs[keys].assign(
        levels_off_given=runs["levels_off"].notna(),
        too_few=runs["verdict"] == "too few",
    )
    means = [marks.mean(), marks.sem(ddof=0).add_suffix("_se"), checks.groupby(keys).mean()]
    return rates(runs, keys).join(pd.concat(means, axis="columns"), on=keys)
