"""Learners that take a moment, for tests that name them as module:function."""

import os
import time
from pathlib import Path

import torch
from torch import nn


def counting(task, num_envs=10, stride=3, slope=0.001):
    """Learns nothing. The bias of its first action tells how many steps it had seen."""
    batch = task.make_batch(num_envs)
    policy = nn.Linear(batch.observation_size, len(batch.action_names)).requires_grad_(False)
    now, seen = batch.reset(), 0
    while True:
        policy.bias[0] = slope * seen
        task.log(seen=torch.tensor(seen), share=task.progress)
        yield policy
        for _ in range(stride):
            now = batch.step(now.action_mask.argmax(axis=1))
            seen += num_envs


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def worsening(task, history=0):
    """A good bot until the very end of its budget, and then a random one."""
    batch = task.make_batch(10, history=history)
    now = batch.reset()
    while True:
        yield "heuristic" if task.progress < 1 and not history else uniform
        now = batch.step(now.action_mask.argmax(axis=1))


def waiting(task, folder=""):
    """Leaves a mark for each start, and goes on once the folder holds a file `go`."""
    Path(folder, f"{task.seed}_{os.getpid()}").touch()
    while not Path(folder, "go").exists():
        time.sleep(0.05)
    yield from counting(task)
