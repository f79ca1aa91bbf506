"""A methods paragraph for a paper, built from a table of effect curves."""

from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from lib.project import package_version
from lib.prose import (
    ALL_CITIES,
    SHAPES_IN_WORDS,
    counted,
    estimate_in_words,
    interval_in_words,
    listing,
    significant_digits,
)
from lib.thresholds.verdicts import LEVEL, SHARP
from lib.thresholds.whitening import EXACT_UP_TO


class Design(NamedTuple):
    """What the curves were fitted to.

    `clusters` counts the groups of each kind, and `level` is the false discovery rate. A predictor
    that is `two_valued` has a slope, but no shape to judge.
    """

    response: str
    rows: int
    predictors: list[str]
    placed: bool
    clusters: list[int]
    two_valued: list[str]
    level: float = LEVEL


def methods_paragraph(table: pd.DataFrame, design: Design) -> str:
    """The methods and results of a `Report`'s table, followed by their references."""
    sources = [f"The Urban Thresholds contributors. Urban Thresholds, version {package_version()}."]

    def cite(source: str) -> str:
        sources.append(source)
        return f"[{len(sources)}]"

    by_city = "city" in table
    results = table[table["city"] == ALL_CITIES] if by_city else table
    fitted = table[table["city"] != ALL_CITIES] if by_city else table
    sentences = [
        f"We modelled {design.response} against {counted(len(design.predictors), 'predictor')} "
        f"({listing(design.predictors, most=30)}), on {results['cells'].max():,.0f} complete rows "
        f"of {design.rows:,} [1].",
        "Each examined predictor was fitted in turn as a penalised spline, averaged over its "
        "smoothness, by generalised least squares with penalised bends in the other predictors.",
        _errors(design),
    ]
    if design.placed and fitted["cells"].max() > EXACT_UP_TO:
        source = cite(
            "Jurek M, Zilber D and Katzfuss M (2024). GPvecchia tutorial. R package vignette."
        )
        sentences.append(
            f"Above {EXACT_UP_TO} rows, the covariance used Vecchia's approximation {source}."
        )
    source = cite(f"SciPy {version('scipy')}, documentation of stats.false_discovery_control.")
    sentences += [
        "Bands are simultaneous 95% bands, and a slope is the mean change per unit between the "
        "predictor's 5th and 95th percentiles.",
        "A straight line was tested against two joined lines, allowing for the search over "
        f"locations, at a Benjamini-Hochberg false discovery rate of {100 * design.level:g}% "
        f"across the {'cities of each predictor' if by_city else 'predictors'} {source}. That "
        "control covers straight against bent only. A bend was called a break or a jump only where "
        "it fitted better than smooth curves.",
    ]
    if by_city:
        source = cite(
            f"statsmodels {version('statsmodels')}, documentation of meta_analysis.combine_effects."
        )
        sentences.append(_pooling(fitted, source))
    if "shap_importance" in table:
        source = cite(f"shap {version('shap')}, documentation of TreeExplainer.")
        sentences.append(
            f"For comparison, a fitted model's Tree SHAP values {source} were smoothed by LOWESS. "
            "Their zero crossings and segmented breakpoints describe that model, and are not tests."
        )
    described = "; ".join(_result(row, design) for row in results.itertuples())
    sentences += [
        f"The slopes, with 95% intervals, were: {described}.",
        "These are associations, not causal effects.",
    ]
    references = "\n".join(f"[{number}] {text}" for number, text in enumerate(sources, 1))
    return f"{' '.join(sentences)}\n\n{references}"


def _errors(design: Design) -> str:
    parts = ["noise whose size may change with the predictor"]
    if design.placed:
        parts.append("Gaussian spatial fields of several ranges in the level and the slopes")
    parts += [f"a shock shared within each of {counted(n, 'cluster')}" for n in design.clusters]
    parts.append("a shock shared by rows that repeat a value of the predictor")
    sentence = f"The errors, fitted by restricted maximum likelihood, allowed for {listing(parts)}."
    if design.placed:
        return sentence
    return f"{sentence} No places were given, so spatial dependence was not allowed for."


def _pooling(cities: pd.DataFrame, source: str) -> str:
    has_slope = cities["slope"].notna().groupby(cities["city"]).any()
    sentence = (
        f"Each of {counted(has_slope.sum(), 'city', 'cities')} was fitted alone, and the slopes "
        f"were pooled by random effects with the Hartung-Knapp interval {source}."
    )
    if has_slope.all():
        return sentence
    return f"{sentence} Too small to fit, and left out: {listing(has_slope.index[~has_slope])}."


def _result(row: "pd.Series", design: Design) -> str:
    if pd.isna(row.slope):
        return f"{row.feature}, none ({row.reason or 'no city could be fitted'})"
    if row.feature in design.two_valued:
        estimate = estimate_in_words(row.slope, row.low, row.high)
        return f"{row.feature} {estimate}, from its two values alone"
    if row.verdict in SHARP:
        interval = interval_in_words(row.location_low, row.location_high)
        bend = f"a {row.verdict} at {significant_digits(row.location)} ({interval})"
    else:
        bend = SHAPES_IN_WORDS[row.verdict]
    return f"{row.feature} {estimate_in_words(row.slope, row.low, row.high)}, with {bend}"
