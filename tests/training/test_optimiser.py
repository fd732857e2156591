import copy

import pytest
import torch
from torch.profiler import profile

from orient_detect_training import optimiser
from orient_detect_training.recipe import RECIPES


def stepped(layer, monkeypatch, *, has_bfloat16):
    """How a step changes the weights, and the types that its matrix products take."""
    monkeypatch.setattr(optimiser, "has_bfloat16", lambda _: has_bfloat16)
    own = copy.deepcopy(layer)
    own.weight.grad = torch.randn(own.weight.shape, generator=torch.Generator().manual_seed(0))
    with profile(record_shapes=True) as trace:
        optimiser.Optimiser(own, RECIPES["default"]).step(0.01)
    types = {event.input_dtypes[0] for event in trace.events() if event.name == "aten::addmm"}
    return (own.weight - layer.weight).detach(), types


def test_a_cpu_without_bfloat16_takes_the_same_step_without_emulating_it(monkeypatch):
    layer = torch.nn.Linear(96, 48)
    rounded, rounded_types = stepped(layer, monkeypatch, has_bfloat16=True)
    full, full_types = stepped(layer, monkeypatch, has_bfloat16=False)
    assert (rounded_types, full_types) == ({"c10::BFloat16"}, {"float"})
    assert (full - rounded).norm() / rounded.norm() == pytest.approx(0, abs=0.05)
