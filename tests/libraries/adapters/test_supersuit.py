import pytest
import supersuit
from stable_baselines3 import PPO

from ciaogiro.adapters.sb3 import SelfPlay
from ciaogiro.envs import InputError, make_parallel
from ciaogiro.evaluation import exploitability
from tests.adapters.helpers import TINY

pytestmark = pytest.mark.filterwarnings("ignore:The `render_mode`", "error:the model's wrappers")


def model_under(wrapper, *arguments):
    env = wrapper(make_parallel("ciao_ciao", flat=True, **TINY), *arguments)
    seats = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return PPO("MlpPolicy", supersuit.concat_vec_envs_v1(seats, 2, base_class="stable_baselines3"))


def test_a_wrapper_of_rewards_is_accepted_and_self_play_is_not_needed():
    model = model_under(supersuit.reward_lambda_v0, lambda reward: 2 * reward)
    assert exploitability(model) == pytest.approx(exploitability("random", **TINY), abs=0.02)
    with pytest.raises(InputError, match="needs an environment with opponents"):
        model.learn(1, SelfPlay())


@pytest.mark.parametrize(
    ("wrapper", "change", "cause"),
    [
        (supersuit.observation_lambda_v0, lambda seen, _: seen / 2, "its observations"),
        (supersuit.action_lambda_v1, lambda action, _: 6 - action, "its actions"),
    ],
)
def test_a_wrapper_of_observations_or_actions_is_refused(wrapper, change, cause):
    with pytest.raises(InputError, match=f"a wrapper changes {cause}"):
        exploitability(model_under(wrapper, change, lambda space: space))
