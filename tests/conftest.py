import pytest
from hypothesis import settings

from illusions import load_space, read
from illusions.defenses import smoothing
from illusions.runs import arms_race, examples
from illusions.tasks import captioner, sketch

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests neither read nor write the developer's own caches and priors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ILLUSIONS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ILLUSIONS_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def pocket():
    return load_space("pocket")


@pytest.fixture(scope="session")
def cat():
    return read(examples.CAT.path)


@pytest.fixture(scope="session")
def dog():
    return read(examples.DOG.path)


@pytest.fixture
def hasty(monkeypatch):
    """For tests of the plumbing. Pictures, sentences and certificates have tests of their own."""
    monkeypatch.setattr(sketch, "STEPS", 2)
    monkeypatch.setattr(captioner, "_continue", lambda prompts, forbidden: [" Something is there."] * len(prompts))
    monkeypatch.setattr(smoothing, "CHOOSING_DRAWS", 2)
    monkeypatch.setattr(arms_race, "COUNTING_DRAWS", 4)
