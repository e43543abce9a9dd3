import torch
from toy_space import linear_space

from illusions import Picture, craft
from illusions.evaluation import art_baseline, speed

SOURCE = Picture(Picture.quantize(torch.rand(3, 32, 32, generator=torch.Generator().manual_seed(0))))


def test_every_contender_races_to_the_references_alignment():
    space = linear_space()
    cases = {case["row"]: case for case in speed.race(space, SOURCE, "a fish", "16/255", 8, art_baseline.contenders)}
    goal = craft(space, SOURCE, "a fish", "16/255", attack="reference", steps=8).alignment
    assert {(case["goal"], case["reached"]) for case in cases.values()} == {(goal, True)}
    assert cases["the library, soonest"]["seconds"] <= cases["the library"]["seconds"]
    assert cases["the paper's loop"]["steps"] == 8
    assert cases["the library"]["setting"] != "PGD, step ε/8"  # The first to arrive is not the best.
    ours = cases["this attack"]
    assert craft(space, SOURCE, "a fish", "16/255", steps=int(ours["setting"].split()[0])).alignment >= goal


def test_every_library_setting_climbs_inside_the_budget():
    space, seen = linear_space(), []
    goal = space.embed(["a fish"])[0]

    def watch(values, alignment):
        seen.append(alignment)
        assert (values - SOURCE.values).abs().max() <= 8 / 255 + 1e-6

    for contender in art_baseline.contenders(space.encoder(SOURCE), goal, SOURCE, 8 / 255).values():
        seen.clear()
        contender(watch)
        assert len(seen) >= 50 and max(seen) > seen[0] + 0.1


def test_a_finish_needs_the_saved_file_to_reach_the_goal():
    def contender(watch):
        for quality in range(9):
            watch(quality, 1.0)

    assert speed._attempt(lambda quality: quality / 10, 0.5, "", contender, 8).steps == 5
    assert speed._attempt(lambda quality: quality / 10, 0.5, "", contender, 4) is None
