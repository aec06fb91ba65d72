"""The two quantiles that a match and a solver need. SciPy would be a third of a light install."""

import math


def t_quantile(freedom: float, share: float = 0.975) -> float:
    """Of Student's t distribution, for a share above one half."""
    if freedom <= 0:
        return math.nan
    x = beta_quantile(0.5, freedom / 2, 2 * share - 1)
    return math.sqrt(freedom * x / (1 - x))


def beta_quantile(a: float, b: float, share: float) -> float:
    """By Newton's method from the mean, with bisection where that would overshoot."""
    low, x, high = 0.0, a / (a + b), 1.0
    while True:
        below, density = _beta(a, b, x)
        low, high = (x, high) if below < share else (low, x)
        step = (share - below) / density if density else math.inf
        if min(abs(step), high - low) <= max(1e-8 * min(x, 1 - x), 1e-15 * x):
            return min(max(x + step, low), high)
        x = x + step if low < x + step < high else (low + high) / 2


def _beta(a: float, b: float, x: float) -> tuple[float, float]:
    """The share of a beta distribution below `x`, by its hypergeometric series, and its density."""
    logarithm = a * math.log(x) + b * math.log1p(-x)
    front = math.exp(logarithm + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
    if front < 1e-20:  # So far into a tail, the series would overflow.
        return float(x > a / (a + b)), 0.0
    if x > 0.5:  # The series is slow near 1.
        above, density = _beta(b, a, 1 - x)
        return 1 - above, density
    total, term, n = 0.0, 1.0, 0
    while term > total * 1e-17:
        total, n = total + term, n + 1
        term *= (a + b + n - 1) / (a + n) * x
    return front * total / a, front / (x * (1 - x))
