"""The paper's significance tests and its measure of convergence, and 95% confidence intervals."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev, variance

from scipy import stats

ALPHA = 0.05


def wilson_interval(rate: float, episodes: int) -> tuple[float, float]:
    low, high = stats.binomtest(round(rate * episodes), episodes).proportion_ci(1 - ALPHA, "wilson")
    return float(low), float(high)


def mean_interval(sample: Sequence[float]) -> tuple[float, float]:
    half = stats.t.ppf(1 - ALPHA / 2, len(sample) - 1) * stdev(sample) / math.sqrt(len(sample))
    return fmean(sample) - float(half), fmean(sample) + float(half)


def large_sample_test(first: float, second: float, episodes: int) -> float:
    """The two-sided p-value for the difference between two success rates."""
    error = math.sqrt((first * (1 - first) + second * (1 - second)) / episodes)
    return float(2 * stats.norm.sf(abs(first - second) / error)) if error else float(first == second)


def two_sample_test(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value of the t-test, with Welch's adjustment where the F statistic calls for it."""
    (small, few), (large, many) = sorted((variance(sample), len(sample)) for sample in (first, second))
    if not large:
        return float(first[0] == second[0])
    alike = bool(small) and 2 * stats.f.sf(large / small, many - 1, few - 1) >= ALPHA
    summaries = [figure for each in (first, second) for figure in (fmean(each), stdev(each), len(each))]
    return float(stats.ttest_ind_from_stats(*summaries, equal_var=alike).pvalue)


def convergence(times: Sequence[int], rates: Sequence[float], target: float) -> int | None:
    """The time from which the success rate stays at the target or above, if there is one."""
    reached = None
    for time, rate in zip(times, rates, strict=True):
        reached = None if rate < target else time if reached is None else reached
    return reached
