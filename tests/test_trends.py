import numpy as np
import pandas as pd
import pymannkendall
import pytest
from scipy import stats

from lib.errors import InputError
from lib.trends import mann_kendall
from tests.chapters import defined_in

chapter = defined_in("22_phenology_trends")
YEARS = np.arange(2001, 2024)


def series_with_ties_and_gaps(seed, count=150):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(0, 0.4, (count, 1)) * np.arange(23), rng.uniform(0.3, 6)).round()
    return np.where(rng.random(values.shape) < 0.25, np.nan, values)


@pytest.mark.parametrize("seed", range(3))
def test_equals_pymannkendall_and_scipy(seed):
    values = series_with_ties_and_gaps(seed)
    for row, ours in zip(values, mann_kendall(values, YEARS).itertuples(), strict=True):
        peer, known = pymannkendall.original_test(row), ~np.isnan(row)
        assert (ours.n, ours.s) == (known.sum(), peer.s)
        assert (ours.z, ours.p, ours.slope) == pytest.approx((peer.z, peer.p, peer.slope))
        assert ours.slope == pytest.approx(stats.theilslopes(row[known], YEARS[known]).slope)


def test_equals_published_answers(shared):
    folder = shared / "answers" / "mann-kendall"
    answers = pd.read_csv(folder / "published_answers.csv")
    assert len(answers) == 3
    for answer in answers.itertuples():
        data = pd.read_csv(folder / answer.file)
        ours = mann_kendall([data[answer.value]], data[answer.time]).iloc[0]
        published = pd.Series(
            {"n": answer.n, "z": answer.z, "p": answer.p, "slope": answer.sen_slope, "s": answer.S}
        ).dropna()
        assert ours[published.index].to_dict() == pytest.approx(published.to_dict(), rel=5e-4)


def test_slope_uses_years_not_positions():
    years = [2001, 2002, 2003, 2010, 2011, 2020]
    assert mann_kendall([[120, 119, 118, 111, 110, 101]], years).slope[0] == -1


def test_ties_worked_by_hand():
    found = mann_kendall([[100, 100, 101, 101, 101, 103]], range(6)).iloc[0]
    assert (found.s, found.z, found.p) == pytest.approx((11, 2.0556, 0.0398), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_symmetries(seed):
    """The order of columns changes nothing, and reversing time flips every sign."""
    values = series_with_ties_and_gaps(seed)
    order, plain = np.random.default_rng(seed).permutation(23), mann_kendall(values, YEARS)
    pd.testing.assert_frame_equal(mann_kendall(values[:, order], YEARS[order]), plain)
    backwards = mann_kendall(3 * values + 7, -YEARS)
    np.testing.assert_allclose(
        backwards[["s", "p", "slope"]], plain[["s", "p", "slope"]] * [-1, 1, -3]
    )


def test_flat_short_and_masked_series():
    found = mann_kendall([[5, 5, 5, 5], [1, 2, np.nan, np.nan], [np.nan] * 4], range(4))
    assert found.iloc[0].tolist() == [4, 0, 0, 1, 0]
    assert found.n.tolist() == [4, 2, 0]
    assert found[["z", "p", "slope"]][1:].isna().all(axis=None)
    assert mann_kendall(np.ma.masked_equal([[1, 2, 32767, 4]], 32767), range(4)).n[0] == 3


@pytest.mark.parametrize(
    ("years", "cause"), [([1, 2], "do not fit 2 years"), ([1, 2, 2], "only once")]
)
def test_bad_years_are_refused(years, cause):
    with pytest.raises(InputError, match=cause):
        mann_kendall([[1, 2, 3]], years)


def test_serial_correction_equals_yue_wang_and_never_helps():
    values = np.random.default_rng(1).normal(size=(200, 24))
    values = values[:, 1:] + 0.3 * values[:, :-1]
    plain = mann_kendall(values, YEARS)
    corrected = chapter.serial_correction(values, YEARS, plain)
    peer = [pymannkendall.yue_wang_modification_test(row, lag=1).p for row in values]
    assert 0.5 < (corrected.lag1 > 0).mean() < 1
    np.testing.assert_allclose(corrected.p, np.where(corrected.lag1 > 0, peer, plain.p))


def test_classes_at_their_limits():
    classes = chapter.trend_classes(
        [0.049, 0.05, 0.1, 0.099, 0.01, 0.01, np.nan], [-1, -1, -1, 1, 1, 0, 1]
    )
    assert classes.codes.tolist() == [0, 1, 2, 3, 4, 2, -1]
