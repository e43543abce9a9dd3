"""The folded controls that choose the victim and the attack."""

from typing import Any

import gradio as gr

from illusions.attacks.catalog import ATTACKS, DEFAULT_QUERIES
from illusions.errors import InputError
from illusions.runs.settings import Settings, cost_notice
from illusions.spaces.catalog import space_info
from illusions.ui.host import Host
from illusions.ui.picker import QUIET, Values


def download_size(megabytes: int) -> str:
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes or '?'} MB"


class AttackControls:
    def __init__(self, host: Host) -> None:
        self.host, space, infos = host, host.spaces[0], [space_info(name) for name in host.spaces]
        spaces = [
            (f"{info.title} ({'paid' if info.query_price else download_size(info.download_mb)})", info.name)
            for info in infos
        ]
        self.space = gr.Dropdown(spaces, value=space, label="Space (download size)", filterable=False)
        self.attack = gr.Dropdown(_attacks(space), value=_attacks(space)[0][1], label="Attack", filterable=False)
        self.surrogates = gr.Dropdown(
            [choice for choice, info in zip(spaces, infos, strict=True) if not info.query_price],
            value=[],
            multiselect=True,
            label="Surrogates, for transfer",
            info="Empty: Pocket’s family, less the victim’s tower.",
        )
        with gr.Row():
            self.steps = gr.Textbox(label="Steps", placeholder="automatic", max_lines=1, min_width=100)
            self.seed = gr.Number(0, label="Seed", min_width=100)
        self.queries = gr.Textbox(label="Query budget", max_lines=1, visible=False)
        self.early_stop = gr.Checkbox(True, label="Stop when the label flips", visible=False)
        self.consent = gr.Checkbox(False, label="I accept the cost", visible=False, elem_id="consent")
        self.all = {self.space, self.attack, self.surrogates, self.steps, self.seed}
        self.all |= {self.queries, self.early_stop, self.consent}

        choices = [self.space, self.attack, self.queries]
        gr.on(
            [control.change for control in choices],
            self._follow,
            choices,
            self.all,
            trigger_mode="always_last",
            **QUIET,
        )

    def settings(self, values: Values) -> dict[str, Any]:
        space, queries = space_info(values[self.space]), _count(values[self.queries], "The query budget")
        if space.query_price and queries and not values[self.consent]:
            raise InputError(f"{cost_notice(space, queries)} Accept that under “Space and attack”, then run again.")
        return {
            "space": space.name,
            "attack": values[self.attack],
            "surrogates": tuple(values[self.surrogates] or ()),
            "steps": _count(values[self.steps], "Steps"),
            "seed": values[self.seed],
            "queries": queries,
            "early_stop": values[self.early_stop],
        }

    def showing(self, settings: Settings) -> dict[Any, dict[str, Any]]:
        """As far as this server has what they name."""
        space = settings.space if settings.space in self.host.spaces else self.host.spaces[0]
        attacks = _attacks(space)
        return {
            self.space: {"value": space},
            self.attack: {"choices": attacks, "value": _among(attacks, settings.attack)},
            self.surrogates: {"value": [name for name in settings.surrogates if name in self.host.spaces]},
            self.steps: {"value": str(settings.steps or "")},
            self.seed: {"value": settings.seed},
            self.queries: {"value": str(settings.queries or "")},
            self.early_stop: {"value": settings.early_stop},
        }

    def _follow(self, space: str, attack: str, queries: str | None) -> Values:
        """Any change withdraws the consent, so that it always belongs to the cost on show."""
        info, choices = space_info(space), _attacks(space)
        # A value is sent only if it must change: this reply may arrive after an example has set another.
        usable = _among(choices, attack)
        change = {} if usable == attack else {"value": usable}
        budget = (queries or "").replace(",", "").strip()
        cost = cost_notice(info, int(budget)) if budget.isdecimal() and len(budget) < 10 else "Give a query budget."
        return {
            self.attack: gr.update(choices=choices, **change),
            self.queries: gr.update(
                visible=ATTACKS[usable].queries,
                placeholder="required" if info.query_price else f"{min(DEFAULT_QUERIES, self.host.max_queries):,}",
            ),
            self.early_stop: gr.update(visible=ATTACKS[usable].queries),
            self.consent: gr.update(visible=bool(info.query_price), value=False, info=cost),
        }


def _attacks(space: str) -> list[tuple[str, str]]:
    return [(one.title, one.name) for one in ATTACKS.values() if one.queries or not space_info(space).query_price]


def _among(choices: list[tuple[str, str]], name: str) -> str:
    return name if name in {value for _, value in choices} else choices[0][1]


def _count(text: str | None, name: str) -> int | None:
    digits = (text or "").replace(",", "").strip()
    if digits and not (digits.isdecimal() and len(digits) < 10):
        raise InputError(f"{name} must be a whole number, or empty for the default.")
    return int(digits) if digits else None
