import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from illusions.attacks.gradient import Step
from illusions.attacks.objectives import align, insistent
from illusions.attacks.updates import Adam, Signed, cautious, leaning


def step(index):
    return Step(index, None, None, None)


@given(st.integers(0, 99))
def test_a_cautious_step_is_adams_wherever_that_goes_downhill_and_none_elsewhere(seed):
    plain, careful, values, held = Adam(0.1, 8), cautious(Adam(0.1, 8)), torch.zeros(50), 0
    for index, gradient in enumerate(torch.randn(8, 50, generator=torch.manual_seed(seed))):
        move, careful_move = plain(values, gradient, step(index)), careful(values, gradient, step(index))
        uphill = move * gradient > 0
        assert torch.equal(careful_move, move * ~uphill)
        held += uphill.sum()
    assert held > 0


def test_a_leaning_value_stays_at_the_edge_through_one_contrary_gradient_but_not_two():
    update, values, path = leaning(Signed(1)), torch.zeros(1), []
    for index, slope in enumerate([-1, -1, -1, -1, 1, 1]):
        values = update(values, torch.tensor([float(slope)]), step(index)).clamp(-1, 1)
        path.append(float(values))
    assert path[:5] == [1] * 5 and path[5] < 1


def test_an_insistent_objective_keeps_its_loss_and_pulls_harder_at_a_lasting_miss():
    plain = align(normalize, torch.tensor([1.0, 0, 0]))
    pulling = insistent(plain)

    def loss_and_gradient(objective):
        loss, _ = objective(candidate := torch.tensor([0.2, 1, 0], requires_grad=True))
        return loss.item(), torch.autograd.grad(loss, candidate)[0]

    loss, gradient = loss_and_gradient(plain)
    for times in (1.5, 1.9, 2.22):
        new_loss, new_gradient = loss_and_gradient(pulling)
        assert new_loss == loss
        torch.testing.assert_close(new_gradient, times * gradient)
