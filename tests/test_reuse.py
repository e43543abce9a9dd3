from dataclasses import replace

import pytest
import torch
from toy_space import linear_space

from illusions import Picture
from illusions.errors import Stopped
from illusions.runs.arms_race import certify, try_defenses
from illusions.runs.downstream import Downstream
from illusions.runs.examples import EXAMPLES
from illusions.runs.recordings import recording
from illusions.runs.settings import SKIP, Settings
from illusions.ui.desks import RECORDED, Desk, Desks

SETTINGS = Settings(labels=("a", "b"), captions=("c",), image_generator=SKIP, text_generator=SKIP)


def picture(seed):
    return Picture(Picture.quantize(torch.rand(3, 32, 32, generator=torch.manual_seed(seed))))


def test_a_new_target_repeats_no_defense_on_the_original_and_a_new_seed_does():
    seen, source = [], picture(71)
    space = linear_space(seen)

    def inputs_encoded(target, settings=SETTINGS):
        seen.clear()
        trial = try_defenses(Downstream(space, "image", target, settings, {}), source, settings)
        return sum(map(len, seen)), trial

    assert inputs_encoded("a fish")[0] > 100
    count, trial = inputs_encoded("a bird")
    assert count == 0
    assert trial.certificate == certify(space, source, ["a", "b", "a bird"])
    assert inputs_encoded("a bird", replace(SETTINGS, seed=1))[0] > 100


def test_a_stopped_certificate_is_not_remembered():
    tasks, source = Downstream(linear_space(), "image", None, SETTINGS, {}), picture(72)

    def stop():
        raise Stopped

    with pytest.raises(Stopped):
        tasks.certificate(source, None, 40, stop)
    assert tasks.certificate(source, None, 40, lambda: None) == certify(tasks.space, source, ["a", "b"], draws=40)


def test_a_live_run_does_not_replace_a_recording_of_the_same_illusion():
    desks, dossier = Desks(60), recording(EXAMPLES[0])
    desks.put("visitor", Desk(dossier, RECORDED))
    live = replace(dossier.run, stopped=True)
    assert not desks.add("visitor", live, run=live)
    assert desks.add("visitor", dossier.run, sweep=None)
    assert desks.of("visitor").dossier.run is dossier.run
