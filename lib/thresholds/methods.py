"""A methods paragraph for a paper, made from the models that were fitted."""

from collections.abc import Sequence

import pandas as pd

from lib.project import package_version
from lib.prose import ALL_CITIES, fill
from lib.thresholds.curve import Fitted
from lib.thresholds.posterior import KNOTS, PENALTY_SHARE
from lib.thresholds.verdicts import LEVEL
from lib.thresholds.whitening import EXACT_UP_TO, NEIGHBOURS

REFERENCES = {
    "book": "The Urban Thresholds contributors (2027). Urban Thresholds, version "
    f"{package_version()}.",
    "splines": "Ruppert D, Wand MP and Carroll RJ (2003). Semiparametric Regression. Cambridge "
    "University Press.",
    "slopes": "Gelfand AE, Kim HJ, Sirmans CF and Banerjee S (2003). Spatial modeling with "
    "spatially varying coefficient processes. Journal of the American Statistical Association 98, "
    "387–396.",
    "reml": "Patterson HD and Thompson R (1971). Recovery of inter-block information when block "
    "sizes are unequal. Biometrika 58, 545–554.",
    "vecchia": "Vecchia AV (1988). Estimation and model identification for continuous spatial "
    "processes. Journal of the Royal Statistical Society, Series B 50, 297–312.",
    "search": "Andrews DWK and Ploberger W (1994). Optimal tests when a nuisance parameter is "
    "present only under the alternative. Econometrica 62, 1383–1414.",
    "fdr": "Benjamini Y and Hochberg Y (1995). Controlling the false discovery rate: a practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society, Series B "
    "57, 289–300.",
    "pooling": "Hartung J and Knapp G (2001). A refined method for the meta-analysis of controlled "
    "clinical trials with binary outcome. Statistics in Medicine 20, 3875–3889.",
    "shap": "Lundberg SM, Erion G, Chen H and others (2020). From local explanations to global "
    "understanding with explainable AI for trees. Nature Machine Intelligence 2, 56–67.",
}

_PARAGRAPH = """
{% if not fitted %}No model of {{ response }} could be fitted to {{ complete | counted("complete
row") }}
{% else %}We modelled {{ response }} against {{ len(predictors) | counted("predictor") }}
({{ predictors | listing(most=30) }}), on {{ complete | counted("complete row") }} of
{{ given | number(0) }}{% if 0 < fitted < complete %}, of which a random {{ fitted | number(0) }}
were
fitted{% endif %}{% endif %} {{ cite("book") }}.
{% if cities > 1 %}Each of {{ cities }} cities had a mixed model of its own.{%
endif %}
{% if small %}Without any slope, and left out: {{ small | listing }}.{% endif %}
{% if fitted %}
The mixed model gave each numeric predictor a straight line
{% if "bends" in terms %} and penalised bends {{ cite("splines") }}{% endif %}.
{% if "far" in terms %}Values far beyond a predictor's 5th or 95th percentile had a penalised level
and slope of their own.{% endif %}
{% if "around" in terms %}Distance-weighted means of each predictor
{% if "bends around" in terms %} and of its bends{% endif %} within {{ reach }} m of a cell entered
as penalised terms.{% elif placed %}No effect was taken to spill over between places.{% endif %}
{% if "product" in terms %}Every pair of numeric predictors had a penalised product,
whose variance was the product of one factor for each of the two.
{% endif %}
{% if "local" in terms %}Each slope varied over the map as a Gaussian field {{ cite("slopes") }}{%
if "around" in terms %}, and so did that of an examined predictor's surroundings{% endif %}.{%
endif %}
{% if categories %}Every level of {{ categories | listing }} had a fixed effect.{% endif %}
The errors were independent noise{% if placed %} and Gaussian spatial fields of several ranges
{% if timed %}, which also changed over time{% endif %}{% endif %}, with a log variance
that was
a bounded linear function of the predictors.
{% if shocks %}Random shocks were shared {{ shocks | listing }}.{% endif %}
{% if not placed %}No places were given, or only one, so spatial dependence was not allowed for.{%
endif %}
Variances were fitted by restricted maximum likelihood {{ cite("reml") }} to convergence, under weak
priors that drew the predictors' variances of each kind towards each other, and were then
raised by Akaike's allowance for having been fitted.
{% if large %}Above {{ exact }} rows that likelihood was taken over a sample of blocks of rows
{% if placed %}, and each cell was conditioned on {{ neighbours }} neighbours {{ cite("vecchia")
}}{% endif %}.
{% endif %}
{% if "bends" in terms %}
For each examined predictor, the bends were refitted with up to {{ knots }} knots, the variances of
its terms were averaged over, and the penalty on its bends and products was cut to
{{ share | percent(1) }} so that smoothing hides no corner.
{% endif %}
Standard errors were the larger of the model's and a sandwich estimate,
with Satterthwaite's degrees of freedom. Bands are simultaneous 95% bands.
A slope is the mean change per unit between the predictor's 5th and 95th percentiles (or its ends,
if hardly a row lies between), with the other
predictors held fixed{% if "around" in terms %}: for a cell alone, or for an area, which is the cell
and all within {{ reach }} m{% endif %}.
{% if tested %}
A straight line was tested against two joined lines, averaged over the break's location
{{ cite("search") }}, at a false discovery rate of {{ level | percent }} across {{ family }}
{{ cite("fdr") }}. That control covers straight against bent only. A bend was called a break or a
jump only where it fitted better than smooth curves, and a jump's curve had a step there.
{% endif %}
{% endif %}
{% if cities > 1 %}The cities' slopes of each kind were pooled by random effects
{{ cite("pooling") }}
{% if "around" in terms %}, taking the error from the prior
on the surroundings' weights as common to all{% endif %}
{% if shared %}, allowing for the clusters that they share{% endif %}.{% endif %}
{% if shap %}For comparison, a fitted model's Tree SHAP values {{ cite("shap") }} were smoothed by
LOWESS. Their zero crossings and segmented breakpoints describe that model, and are not tests.{%
endif %}
The slopes, with 95% intervals, were:
{% for row in results %}
{{ row.feature }}{% if row.slope != row.slope %}, none ({{ row.reason or "no city could be fitted"
}})
{% else %} {{ row | estimate }}
{% if "around" in terms %} alone and {{ (row.area_slope, row.area_low, row.area_high) | estimate }}
for an area{% endif %},
{% if row.verdict == "too few" %}with too few data to test for a bend
{% elif row.verdict in ("break", "jump") %}with a {{ row.verdict }} at {{ row.location }}
({{ (row.location_low, row.location_high) | interval }})
{% elif row.verdict == "curve" and row.bend_start == row.bend_start %}bending most from
{{ (row.bend_start, row.bend_end) | interval }}
{% else %}with {{ row.verdict | verdict }}{% endif %}
{% endif %}{{ "." if loop.last else ";" }}
{% endfor %}
These are associations, not causal effects.
"""


def methods_paragraph(
    table: pd.DataFrame,
    fits: Sequence[Fitted],
    response: str,
    level: float = LEVEL,
    family: str = "the predictors",
) -> str:
    """The methods and results of a `Report`'s table, followed by their references.

    `fits` has each model's `fitted`: one, or one for each city. `family` names the tests across
    which false discoveries were controlled at `level`.
    """
    cited: list[str] = []

    def cite(key: str) -> str:
        cited.append(REFERENCES[key])
        return f"[{len(cited)}]"

    pooled = table["city"] == ALL_CITIES if "city" in table else pd.Series(True, table.index)
    has_slope = table["slope"][~pooled].notna().groupby(table.get("city", pooled)).any()
    ran = [fit for fit in fits if fit.fitted]
    reaches = sorted(
        {f"{fit.reach:,.0f}" for fit in ran if fit.reach}, key=lambda text: (len(text), text)
    )
    shocks = pd.DataFrame(
        [shock for fit in ran for shock in fit.shocks], columns=["kind", "of", "levels"]
    )
    words = {
        "cluster": "in the level and the slopes within each of {levels:,} clusters",
        "place": "by the rows of one place",
        "value": "by rows that repeat a predictor's value",
    }
    shocks = shocks.groupby(["kind", "of"], as_index=False).max()
    values = {
        "response": response,
        "cite": cite,
        "given": sum(fit.given for fit in fits),
        "complete": sum(fit.complete for fit in ran or fits),
        "fitted": sum(fit.fitted for fit in ran),
        "predictors": list(dict.fromkeys(name for fit in ran for name in fit.predictors)),
        "categories": list(dict.fromkeys(name for fit in ran for name in fit.categories)),
        "terms": set().union(*(fit.terms for fit in ran)),
        "shocks": list(
            dict.fromkeys(words[row["kind"]].format(**row) for row in shocks.to_dict("records"))
        ),
        "shared": "cluster" in set(shocks["kind"]),
        "reach": " to ".join(dict.fromkeys(reaches[:1] + reaches[-1:])),
        "placed": any(fit.placed for fit in ran),
        "timed": any(fit.timed for fit in ran),
        "large": any(fit.fitted > EXACT_UP_TO for fit in ran),
        "cities": int(has_slope.sum()),
        "small": list(has_slope.index[~has_slope]),
        "tested": (table["verdict"] != "too few").any(),
        "shap": "shap_importance" in table,
        "results": list(table[pooled].itertuples()),
        "exact": EXACT_UP_TO,
        "neighbours": NEIGHBOURS,
        "knots": KNOTS,
        "share": PENALTY_SHARE,
        "level": level,
        "family": family,
    }
    (text,) = fill(_PARAGRAPH, values)
    return text + "\n\n" + "\n".join(f"[{number}] {each}" for number, each in enumerate(cited, 1))
