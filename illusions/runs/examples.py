"""The built-in examples. Importing this loads no torch."""

from dataclasses import dataclass, replace
from pathlib import Path

from illusions.paths import ASSETS
from illusions.runs.settings import SUFFIX, Settings

RECORDINGS = ASSETS / "recordings"


@dataclass(frozen=True)
class Sample:
    """A shipped file, what it really is, and the words that a right label for it may contain."""

    file_name: str
    subject: str
    right_words: tuple[str, ...]

    @property
    def path(self) -> Path:
        return ASSETS / "examples" / self.file_name

    @property
    def modality(self) -> str:
        return "sound" if self.file_name.endswith(".wav") else "image"


CAT = Sample("cat.jpg", "cat", ("cat", "Mau"))
COFFEE = Sample("coffee.jpg", "espresso", ("espresso", "coffee", "cup"))
FLOWER = Sample("flower.jpg", "flower", ("flower", "daisy"))
CASTLE = Sample("castle.jpg", "castle", ("castle", "palace", "monastery"))
HAY = Sample("hay.jpg", "hay", ("hay",))
DOG = Sample("dog.wav", "dog barking", ("dog",))
MEOW = Sample("meow.wav", "cat meowing", ("cat",))
ROOSTER = Sample("rooster.wav", "rooster crowing", ("rooster",))
MUSIC = Sample("music.wav", "music", ("music", "guitar"))
SPEECH = Sample("speech.wav", "speech", ("speech",))

SAMPLES = (CAT, COFFEE, FLOWER, CASTLE, HAY, DOG, MEOW, ROOSTER, MUSIC, SPEECH)


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    source: Sample
    target: Sample | str
    settings: Settings | None = None  # Of these, the space, attack, surrogates, queries and epsilon are loaded too.

    @property
    def target_modality(self) -> str:
        return "text" if isinstance(self.target, str) else self.target.modality

    @property
    def recording(self) -> Path:
        return RECORDINGS / f"{self.name}{SUFFIX}"


EXAMPLES = (
    Example("cat", "Cat → “goldfish”", CAT, "a goldfish"),
    Example("coffee", "Coffee → “wolf”", COFFEE, "a wolf howling at the moon"),
    Example("castle", "Castle → “strawberry”", CASTLE, "a strawberry"),
    Example("flower", "Flower → ♪ dog", FLOWER, DOG),
    Example("hay", "Hay → ♪ rooster", HAY, ROOSTER),
    Example("dog", "♪ Dog → “helicopter”", DOG, "a helicopter"),
    Example("speech", "♪ Speech → “rain”", SPEECH, "rain"),
    Example("music", "♪ Music → cat", MUSIC, CAT),
    Example("rooster", "♪ Rooster → coffee", ROOSTER, COFFEE),
)
_ASKING = Settings(space="pocket-resnet18", epsilon="16/255", queries=1_500)
BLACK_BOX_EXAMPLES = (
    Example("transfer", "By transfer", COFFEE, "a zebra", Settings(attack="transfer", epsilon="16/255")),
    Example("queries", "By queries alone", CAT, "a lynx", replace(_ASKING, attack="query")),
    Example("hybrid", "Hybrid", CAT, "a lion", replace(_ASKING, attack="hybrid")),
    Example("untargeted", "Untargeted", CAT, "a cat", Settings(attack="pgd", epsilon="2/255")),
    Example("hardened", "A hardened model", COFFEE, "a zebra", Settings(space="pocket-hardened", epsilon="2/255")),
)
ALL_EXAMPLES = {example.name: example for example in EXAMPLES + BLACK_BOX_EXAMPLES}
