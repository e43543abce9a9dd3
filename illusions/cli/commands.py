"""The subcommands that work on one file."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Exit, Option, Typer, confirm

from illusions.attacks.budget import parse_epsilons
from illusions.attacks.catalog import DEFAULT_ATTACK
from illusions.cli import options as o
from illusions.defenses.catalog import BRAIN, DEFAULT_DEFENSE, DETECTOR, find_defense
from illusions.errors import InputError
from illusions.paths import write_whole
from illusions.runs.settings import cost_notice
from illusions.spaces.catalog import DEFAULT_SPACE, load_space, space_info

app = Typer()


@app.command()
def craft(
    source: o.Source,
    out: Annotated[Path, Option(help="The folder for the illusion, the generated pictures and result.json.")],
    target: o.TargetText = None,
    target_file: o.TargetFile = None,
    epsilon: o.Epsilon = None,
    space: o.SpaceName = DEFAULT_SPACE,
    attack: o.AttackName = DEFAULT_ATTACK,
    steps: o.Steps = None,
    seed: int = 0,
    surrogates: o.Surrogates = None,
    queries: o.Queries = None,
    early_stop: o.EarlyStop = True,
    start: Annotated[Path | None, Option(help="An earlier illusion of this source to go on from.")] = None,
    defense: o.DefenseName = DEFAULT_DEFENSE,
    defense_level: o.DefenseLevel = None,
    evade: o.Evade = None,
    arms_race: Annotated[
        str | None, Option(help="Then try every defense, and attack this one in a second round.")
    ] = None,
    description: o.Description = None,
    decoded: o.Decoded = None,
    recording: o.Recording = None,
    labels: o.Labels = None,
    captions: o.Captions = None,
    search: o.Search = None,
    image_generator: o.Painter = None,
    text_generator: o.Writer = None,
    question: o.Question = "",
    thermal: o.IsThermal = False,
    force: o.Force = False,
    yes: Annotated[bool, Option("--yes", help="Accept a paid space's cost without being asked.")] = False,
    as_json: o.AsJson = False,
) -> None:
    """Make an illusion, and see what each task and a defense make of it. Ctrl-C keeps the best so far."""
    settings, evidence, aim = o.settings_from(locals()), o.evidence_from(locals()), o.read_target(target, target_file)
    from illusions.cli import output, results
    from illusions.defenses.brain.evidence import brain_evidence
    from illusions.media.reading import read
    from illusions.runs import arms_race as races
    from illusions.runs.brain_trial import brain_trial
    from illusions.runs.pipeline import perform

    media, first = read(source, thermal=thermal), read(start, thermal=thermal) if start else None
    if evidence or arms_race == BRAIN:
        brain_evidence(load_space(space), **evidence)
    if arms_race not in (None, DETECTOR, BRAIN):
        find_defense(str(arms_race), media.modality)
    results.check_folder(out, replace=force, inputs=[source, target_file, start])
    if space_info(space).query_price and queries and not yes:
        confirm(f"{cost_notice(space_info(space), queries)} Go on?", abort=True, err=True)
    run = output.in_terminal(partial(perform, media, aim, settings, o.read_folder(search), start=first))
    summary = results.save(run, out)
    told = output.describe_run(run, summary["file"])
    race = None
    if arms_race not in (None, BRAIN) and not run.stopped:
        race = output.in_terminal(partial(races.arms_race, races.ArmsRace(run), arms_race))
        summary, told = results.save(run, out, race), f"{told}\n\n{output.describe_race(race)}"
    if evidence and not run.stopped:
        trial = output.in_terminal(partial(brain_trial, run, evidence, arms_race == BRAIN))
        summary, told = results.save(run, out, race, trial), f"{told}\n\n{output.describe_brain(trial)}"
    o.report(summary, told, as_json)
    if run.problem:
        sys.exit(f"illusions: {run.problem} To go on, add --start {summary['file']} and choose another --out.")


@app.command()
def inspect(
    file: o.Source,
    target: o.TargetText = None,
    target_file: o.TargetFile = None,
    space: o.SpaceName = DEFAULT_SPACE,
    defenses: Annotated[bool, Option("--defenses", help="Also try every defense and the detector.")] = False,
    labels: o.Labels = None,
    captions: o.Captions = None,
    search: o.Search = None,
    draw: Annotated[Path | None, Option(help="Generate a picture from the vector and save it as this PNG.")] = None,
    image_generator: o.Painter = None,
    text_generator: o.Writer = None,
    question: o.Question = "",
    seed: int = 0,
    thermal: o.IsThermal = False,
    force: o.Force = False,
    as_json: o.AsJson = False,
) -> None:
    """Show a file's labels, caption and nearest neighbors, and its alignment with a target."""
    settings = o.settings_from(locals())
    from illusions.cli import output
    from illusions.media.picture import Picture
    from illusions.media.reading import read
    from illusions.runs.arms_race import try_defenses
    from illusions.runs.downstream import Downstream

    o.refuse_to_replace([draw] if draw else [], force)
    media = read(file, thermal=thermal)
    aim = None if target is None and target_file is None else o.read_target(target, target_file)
    tasks = Downstream(load_space(space), media.modality, aim, settings, o.read_folder(search))
    column = tasks.with_sentence(tasks.column(media))
    if draw:
        with tqdm(total=100, desc="Drawing", leave=False) as bar:
            column = tasks.with_picture(column, lambda fraction, _: bar.update(round(100 * fraction) - bar.n))
        if column.picture is None:
            raise InputError(column.problems.get("picture", "No image generator is chosen or serves this space."))
        Picture.from_pil(column.picture).save(draw)
    summary = {"space": space, "note": media.note, **column.summary()}
    told = output.describe_column(f"{file.name} in {space}", column)
    if defenses:
        trial = try_defenses(tasks, media, settings)
        summary |= {name: trial.summary()[name] for name in ("defenses", "detector", "certificate")}
        told += f"\n\n{output.describe_trial('Behind each defense', trial)}"
    o.report(summary, told, as_json)


@app.command()
def transfer(
    source: o.Source,
    target: o.TargetText = None,
    target_file: o.TargetFile = None,
    epsilon: o.Epsilon = None,
    space: Annotated[str, Option(help="The victim.")] = DEFAULT_SPACE,
    surrogates: o.Surrogates = None,
    attack: Annotated[str, Option(help="transfer or plain-transfer.")] = "transfer",
    steps: o.Steps = None,
    seed: int = 0,
    labels: o.Labels = None,
    as_json: o.AsJson = False,
) -> None:
    """Show which models an illusion from each surrogate, and from all of them, fools."""
    settings, aim = o.settings_from(locals()), o.read_target(target, target_file)
    from illusions.cli import output
    from illusions.media.reading import read
    from illusions.runs.transfer_matrix import transfer_matrix

    matrix = output.in_terminal(partial(transfer_matrix, read(source), aim, settings))
    rows = {title: dict(zip(matrix.models, map(asdict, row), strict=True)) for title, row in matrix.rows.items()}
    o.report({"verdict": matrix.verdict(), "rows": rows}, output.describe_matrix(matrix), as_json)


@app.command()
def sweep(
    source: o.Source,
    target: o.TargetText = None,
    target_file: o.TargetFile = None,
    epsilons: Annotated[str | None, Option(help='Like "1/255 4/255 16/255". The default has five.')] = None,
    out: Annotated[Path | None, Option(help="Also write the table as this CSV file.")] = None,
    space: o.SpaceName = DEFAULT_SPACE,
    attack: o.AttackName = DEFAULT_ATTACK,
    steps: o.Steps = None,
    seed: int = 0,
    surrogates: o.Surrogates = None,
    queries: o.Queries = None,
    evade: o.Evade = None,
    labels: o.Labels = None,
    thermal: o.IsThermal = False,
    force: o.Force = False,
    as_json: o.AsJson = False,
) -> None:
    """Attack at several budgets, each beside random noise of the same size. Ctrl-C keeps those that are done."""
    settings, aim = o.settings_from(locals()), o.read_target(target, target_file)
    from illusions.cli import output
    from illusions.media.reading import read
    from illusions.media.tables import csv_bytes
    from illusions.runs import sweep as sweeps

    o.refuse_to_replace([out] if out else [], force)
    media = read(source, thermal=thermal)
    result = output.in_terminal(partial(sweeps.sweep, media, aim, settings, parse_epsilons(epsilons, media.modality)))
    o.report({"verdict": result.verdict(), "rows": result.rows()}, output.describe_sweep(result), as_json)
    if out and result.points:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, csv_bytes(result.rows()))


@app.command()
def check(
    space: o.SpaceName = DEFAULT_SPACE,
    generator: Annotated[list[str] | None, Option(help="Also fetch and try this generator.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Download and try what a talk needs, and say what will run offline."""
    from illusions.runs import readiness

    findings = []
    for finding in readiness.check(space, tuple(generator or ())):
        findings.append(finding)
        mark = {True: "ok", False: "FAILED", None: "skipped"}[finding.passed]
        print(f"{mark:8} {finding.subject}: {finding.detail}", file=sys.stderr if as_json else sys.stdout)
    offline = "needs the network" if space_info(space).query_price else "is cached, and will run offline"
    o.report([asdict(finding) for finding in findings], f"Everything marked ok {offline}.", as_json)
    raise Exit(any(finding.passed is False for finding in findings))
