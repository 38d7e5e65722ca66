import pyarrow.parquet as pq
import pytest
from pytest import approx
from scipy import stats

from knomic.interfaces.errors import KnomicError
from samuel import Settings, experiment
from samuel.experiments.statistics import convergence, large_sample_test, mean_interval, two_sample_test


def test_the_large_sample_test():
    assert large_sample_test(0.55, 0.5, 1000) == approx(0.025, abs=0.001)
    assert (large_sample_test(0, 0, 1000), large_sample_test(1, 0, 1000)) == (1, 0)


def test_the_t_test_is_adjusted_only_for_unequal_variances():
    base, alike, wide = [1, 2, 3, 4, 5], [2, 4, 5, 6, 8], [-40, 0, 30, 70, 100]
    assert two_sample_test(base, alike) == approx(stats.ttest_ind(base, alike).pvalue)
    assert two_sample_test(base, wide) == approx(stats.ttest_ind(base, wide, equal_var=False).pvalue)
    assert mean_interval(base) == approx((1.037, 4.963), abs=0.001)


def test_convergence_must_be_kept_up():
    assert convergence([0, 5, 10, 15], [0.7, 0.5, 0.6, 0.8], 0.6) == 10
    assert convergence([0, 5], [0.7, 0.5], 0.6) is None


def test_advice_beats_random_in_navigation(tmp_path):
    report = experiment("figure-6", tmp_path, Settings(test_episodes=200))
    first = report.rows[0]
    assert first["advice_high"] >= first["advice"] > 0.9 and first["random"] == 0 and first["p_value"] < 0.05
    assert pq.read_table(report.files[0]).to_pylist() == report.rows
    assert report.files[2].read_bytes().startswith(b"\x89PNG")


def test_a_ga_experiment_has_a_row_for_each_test_and_noise(tmp_path):
    report = experiment("figure-5", tmp_path, Settings(10, 10, 10, test_episodes=2000), trials=3)
    assert [(row["noise"], row["generation"]) for row in report.rows] == [
        (n, g) for n in (0, 0.05) for g in (0, 5, 10)
    ]
    assert report.rows[0]["advice_low"] > report.rows[0]["random_high"]
    assert "From advice, 60% is not held by the end." in report.files[1].read_text()


def test_an_unknown_experiment_lists_the_known(tmp_path):
    with pytest.raises(KnomicError, match="figure-4, figure-5"):
        experiment("figure-9", tmp_path)
