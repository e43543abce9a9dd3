"""Every attack that can be chosen by name. Importing this loads no torch."""

from dataclasses import dataclass

from illusions.errors import InputError

DEFAULT_ATTACK = "white-box"
DEFAULT_QUERIES = 10_000
SOUND_STEPS = 100  # Loud sounds yield slowly.
EVASION_STEPS = 100  # A defense in the loop makes every gradient a noisy one.


@dataclass(frozen=True)
class Attack:
    name: str
    title: str
    steps: int  # Of gradient descent, by default.
    transfers: bool = False  # Its gradients come from surrogates.
    queries: bool = False
    as_in_paper: bool = False  # Signed steps, with none of the later improvements.
    untargeted: bool = False  # It moves away from the target, which is then the input's true caption.

    @property
    def is_white_box(self) -> bool:
        return not (self.transfers or self.queries)

    def wants(self, label: str, original: str, target: str) -> bool:
        """Whether this label is a success, given the labels of the original and of the target."""
        return label not in (original, target) if self.untargeted else label == target


ATTACKS = {
    attack.name: attack
    for attack in (
        Attack("white-box", "White-box", 50),
        Attack("reference", "White-box, the paper's loop", 300, as_in_paper=True),
        Attack("transfer", "Transfer", 200, transfers=True),
        Attack("plain-transfer", "Transfer, the paper's loop", 200, transfers=True, as_in_paper=True),
        Attack("query", "Query", 0, queries=True),
        Attack("hybrid", "Hybrid", 200, transfers=True, queries=True),
        Attack("pgd", "Untargeted PGD", 10, untargeted=True),
        Attack("apgd", "Untargeted APGD", 10, untargeted=True),
        Attack("cw", "Untargeted CW", 10, untargeted=True),
        Attack("gao", "Untargeted, Gao et al.", 10, untargeted=True),
    )
}


def find_attack(name: str) -> Attack:
    if name not in ATTACKS:
        raise InputError(f"There is no attack called “{name}”. Choose from {', '.join(ATTACKS)}.")
    return ATTACKS[name]
