import pytest
from scipy.special import betaincinv, stdtrit

from ciaogiro.evaluation.statistics._quantiles import beta_quantile, t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 3, 7.5, 30, 999, 10**5, 10**7])
def test_the_t_quantile_is_scipys(freedom):
    closeness = 1e-11 if freedom < 1000 else 1e-7
    assert t_quantile(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=closeness)


@pytest.mark.parametrize("share", [0.025, 0.975])
@pytest.mark.parametrize(
    ("a", "b"), [(1, 1), (1, 10**7), (10**7, 1), (3, 98), (400, 601), (4 * 10**6, 6 * 10**6)]
)
def test_the_beta_quantile_is_scipys(a, b, share):
    assert beta_quantile(a, b, share) == pytest.approx(betaincinv(a, b, share), rel=1e-6)
