"""The settings of `ppo`. A default never changes, so that a stored config keeps its meaning."""

from typing import Any, Literal

from pydantic import Field, field_validator

from ..._config import RunConfig, Widths


class PPOConfig(RunConfig):
    hidden: Widths = Field((96, 96, 96), description="The widths of the policy and of the critic")
    activation: Literal["relu", "tanh", "silu"] = Field("silu", description="Between the layers")
    num_envs: int = Field(1024, ge=1, le=1_048_576, description="Environments stepped at once")
    # Steps of each environment between updates
    rollout: int = Field(8, ge=1, le=4096)
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout")
    minibatch: int = Field(2048, ge=1, description="Decisions in a gradient step")
    # `soap` is Adam in the eigenbasis of each layer's gradients. `adam` takes less time a step
    optimiser: Literal["soap", "adam"] = "soap"
    # The rate at the start. It moves in a straight line to `final_learning_rate`
    learning_rate: float = Field(8e-3, gt=0)
    # The momentum of the policy's optimiser. A high one makes play go round in circles
    momentum: float = Field(0.5, ge=0, lt=1)
    gae_lambda: float = Field(0.6, ge=0, le=1, description="0 trusts the critic, 1 the outcome")
    clip: float = Field(0.2, gt=0, description="How far one rollout may change a probability")
    entropy: float = Field(0.2, gt=0, description="The pull towards uniform play at the start")
    # The pull towards uniform play at the end
    final_entropy: float = Field(0.03, gt=0)
    magnet: float = Field(0.5, ge=0, description="The pull towards the moving average")
    # The push away from a probability of 0, where an action gets no gradient and cannot return
    barrier: float = Field(1e-3, ge=0)
    explore: float = Field(0.2, ge=0, lt=1, description="The share of moves made at random")
    # The share of the run so far over which the bot's weights are averaged
    averaging: float = Field(0.05, gt=0, le=1)
    # The learning rate at the end
    final_learning_rate: float = Field(0, ge=0)
    entropy_power: float = Field(1, gt=0, description="Below 1, the entropy's pull falls sooner")
    weight_decay: float = Field(0, ge=0, le=1, description="Decoupled, as in AdamW")
    # How many of each step's dice have their luck taken out of the returns
    luck_dice: int = Field(0, ge=0, le=8)
    bfloat16: bool = Field(False, description="Multiply in bfloat16, if the processor has it")
    network: str | None = Field(None, description="module:factory, which makes the policy")
    history: int = Field(0, ge=0, description="Finished turns that the policy sees")
    series: int = Field(1, ge=1, le=1000, description="Games among the same players")
    init: str | None = Field(None, description="A bot to start from")
    opponents: tuple[str, ...] = Field(
        (), max_length=1024, description="Bots to play against, in place of self-play"
    )

    @field_validator("opponents", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value
