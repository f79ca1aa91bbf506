import pandas as pd
import pytest

from lib.models.importance import contrast


@pytest.mark.parametrize(
    "x", [[0] * 4 + [1] * 4, [0] * 9 + [1], [0] + [1] * 9, [0, 0, 0, 0.5, 0.5, 1, 1, 1, None]]
)
def test_contrast_gives_a_planted_effect_however_rare_its_cells(x):
    x = pd.Series(x, dtype=float)
    assert contrast(x, -3 * (x.fillna(9) - x.mean())) == pytest.approx(-3)
