"""`tree_shap` against XGBoost's own TreeSHAP, which the shap package calls, on one core."""

from time import process_time

import numpy as np
import pandas as pd
import xgboost

from lib.models import fit_booster, tree_shap

# Rows to explain, predictors, and the trees' depth.
SIZES = [(1, 30, 2), (500, 8, 4), (20_000, 3, 6), (500, 30, 8)]


def main() -> None:
    """Each model has 100 trees. The times include reading the model."""
    rng = np.random.default_rng(0)
    for rows, predictors, depth in SIZES:
        X = pd.DataFrame(rng.normal(size=(max(rows, 2000), predictors)))
        y = np.sin(2 * X).sum(axis=1) + X[0] * X[1] + rng.normal(size=len(X))
        model = fit_booster(X, y, {"n_estimators": 100, "max_depth": depth, "learning_rate": 0.1})
        tree_shap(model, X[:1])  # compile first

        start = process_time()
        tree_shap(model, X[:rows])
        ours = process_time() - start
        model.predict(xgboost.DMatrix(X[:rows], nthread=1), pred_contribs=True)
        peer = process_time() - start - ours
        print(f"{rows:,} rows, depth {depth}: {1000 * ours:.1f} ms against {1000 * peer:.1f} ms")


if __name__ == "__main__":
    main()
