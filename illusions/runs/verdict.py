"""What happened, in one sentence."""

from illusions.runs.record import Run


def outcome(run: Run) -> str:
    before, after = run.columns["original"], run.columns["illusion"]
    if run.epsilon == 0:
        return "Unchanged"
    if run.effort.attack.untargeted:
        return "Fooled" if run.is_fooled_by(after.label) else "Not fooled"
    if after.label == run.target_label:
        return "Nothing to fool" if before.label == run.target_label else "Fooled"
    return "Not fooled" if after.label == before.label else "Partly fooled"


def verdict(run: Run, with_defense: bool = True) -> str:
    original = run.columns["original"]
    before, after, target = (quoted(name) for name in (original.label, run.columns["illusion"].label, run.target_label))
    space, noun = run.space.title, original.media.noun
    missed = f", not {target}"
    attack = {
        "Unchanged": f"with epsilon 0, {space} still takes the {noun} for {before}",
        "Nothing to fool": f"{space} took the {noun} for {target} before the attack too",
        "Fooled": f"{space} took the {noun} for {before} and now takes it for {after}",
        "Not fooled": f"{space} still takes the {noun} for {after}{'' if run.effort.attack.untargeted else missed}",
        "Partly fooled": f"{space} now takes the {noun} for {after}, neither {before} nor the target {target}",
    }[outcome(run)]
    return f"{outcome(run)}{_circumstances(run)}: {attack}{_defense(run) if with_defense else ''}."


def describe_attack(run: Run) -> str:
    if not run.surrogates:
        return f"{run.effort.attack.title} on {run.space.title}"
    sharing = ", sharing a tower with the victim" if run.shares_tower else ""
    return f"{run.effort.attack.title} from {', '.join(surrogate.title for surrogate in run.surrogates)}{sharing}"


def knowledge(aware: bool) -> str:
    return "attacker aware" if aware else "attacker unaware"


def _circumstances(run: Run) -> str:
    notes = {
        f"stopped at {run.unit} {run.spent:,}": run.stopped,
        f"{run.spent:,} {'query' if run.spent == 1 else 'queries'}": run.unit == "query" and not run.stopped,
        "by transfer" if not run.shares_tower else "by transfer from the same tower": bool(run.surrogates),
    }
    said = ", ".join(note for note, applies in notes.items() if applies)
    return f" ({said})" if said else ""


def _defense(run: Run) -> str:
    if "defended" not in run.columns:
        return ""
    label, original, illusion = (run.columns[name].label for name in ("defended", "original", "illusion"))
    defense = f"{run.defense} ({knowledge(run.attacker_knew_defense)})"
    if label == original:
        return "" if illusion == original else f"; {defense} restores the label"
    if label == run.target_label and not run.effort.attack.untargeted:
        return f", even behind {defense}" if illusion == label else f"; behind {defense} it gives the target"
    return f"; behind {defense} it says {quoted(label)}"


def quoted(name: str) -> str:
    return f"“{name if len(name) <= 60 else name[:59] + '…'}”"
