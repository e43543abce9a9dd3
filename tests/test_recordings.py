import pytest

from illusions import load_space, read
from illusions.paths import ASSETS
from illusions.runs.examples import ALL_EXAMPLES
from illusions.runs.recordings import recording
from illusions.runs.settings import Settings


@pytest.mark.parametrize("example", ALL_EXAMPLES.values(), ids=ALL_EXAMPLES)
def test_a_recording_is_whole_and_true_of_todays_models(example):
    dossier = recording(example)
    run, illusion = dossier.run, dossier.run.columns["illusion"]
    assert run.settings == (example.settings or Settings())
    assert (run.source.values - read(example.source.path).values).abs().mean() < 1e-3  # JPEG decoders differ a little.
    assert (illusion.media.values - run.source.values).abs().max() <= run.epsilon + 1e-6
    assert all(column.picture and column.sentence for column in [*run.columns.values(), dossier.race.evasion])
    assert len(dossier.sweep.points) == 5
    vector, target = load_space(run.settings.space).embed([illusion.media, run.target])
    assert float(vector @ target) == pytest.approx(illusion.alignment, abs=0.002)


def test_the_assets_stay_under_40_mb():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()) < 40_000_000
