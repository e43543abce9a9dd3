import pytest
import torch
from toy_space import linear_space

from illusions import InputError, Picture, craft
from illusions.attacks.budget import parse_epsilons
from illusions.runs import sweep
from illusions.runs.crafting import budget, craft_together
from illusions.runs.settings import Settings

SOURCE = Picture(Picture.quantize(0.25 + torch.rand(3, 32, 32, generator=torch.Generator().manual_seed(0)) / 2))


@pytest.mark.parametrize("text", ["1/255 0.02 3%", "1 / 255, 0.02, 3 %", "1/255;0,02;3%", " 1/255,0.02,3%,\n"])
def test_budgets_as_people_type_them(text):
    assert parse_epsilons(text, "image") == [1 / 255, 0.02, 0.03]


def test_the_control_is_as_large_as_the_attack_and_does_less(monkeypatch):
    monkeypatch.setattr(sweep, "load_space", lambda name: linear_space())
    settings = Settings(steps=10, labels=("a", "b"))
    result = sweep.sweep(SOURCE, "a fish", settings, ["16/255", "4/255", "4.2/255"])
    assert [point.epsilon for point in result.points] == [4 / 255, 16 / 255]
    for point in result.points:
        assert point.noise.fidelity["psnr"] <= point.attack.fidelity["psnr"] + 1e-4
        assert point.attack.alignment - result.clean.alignment > 2 * abs(point.noise.alignment - result.clean.alignment)
    with pytest.raises(InputError, match="1 to 16"):
        sweep.sweep(SOURCE, "a fish", settings, ["1/255"] * 17)


def test_a_batch_gives_each_budget_what_it_gets_alone():
    space, budgets = linear_space(), ("2/255", "8/255")
    balls = [budget(space, SOURCE, epsilon) for epsilon in budgets]
    together = craft_together(space, SOURCE, "a fish", balls, 8, 0, lambda step: None)
    for epsilon, illusion in zip(budgets, together, strict=True):
        assert torch.equal(illusion.values, craft(space, SOURCE, "a fish", epsilon, steps=8).media.values)
