"""Every benchmark: `python -m benchmarks.run [PART]...`. The machine should be otherwise idle."""

import argparse
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import effect_curve, local_models, tree_shap, trends, whole_runs

STUDIES = ["heat", "phenology", "risk"]


def main() -> None:
    """Run the named parts, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--geoxgboost", help="the Python of an environment that has geoxgboost")
    parser.add_argument("--earlier", type=Path, help="a checkout to compare the book's time with")
    request = parser.parse_args()
    parts: dict[str, Callable[[], object]] = {
        "trends": trends.main,
        "shap": tree_shap.main,
        "mgcv": threadpool_limits.wrap(1)(effect_curve.against_mgcv),
        "break-test": threadpool_limits.wrap(1)(effect_curve.at_scale),
        "local-models": lambda: local_models.main(request.geoxgboost),
        "book": lambda: whole_runs.book(request.earlier),
        "cities": whole_runs.cities,
        "scale": lambda: [whole_runs.scale(study) for study in STUDIES],
    }
    if unknown := set(request.parts) - parts.keys():
        parser.error(f"no part '{min(unknown)}'; choose from {', '.join(parts)}")
    for name in request.parts or parts:
        print(f"== {name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
