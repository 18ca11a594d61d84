"""`handhold review` and `handhold recognize`: compare takes with skills, and change nothing."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import handhold
from handhold.cli import terminal
from handhold.cli.options import AsJson, Recordings, SkillPath, reads_recordings


@reads_recordings
def review(
    path: SkillPath,
    recordings: Recordings,
    reading: dict[str, Any],
    threshold: Annotated[float, Option(metavar="SCORE", help="The highest score that fits.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Say whether takes fit a skill, and where they differ.

    A score is a distance: lower fits better.
    """
    skill = handhold.load(path)
    takes = handhold.read(recordings, **reading)
    reviews = _judged(takes, lambda take: skill.review(take, threshold))
    if as_json:
        terminal.say_json([{"take": source, **asdict(verdict)} for source, verdict in reviews])
    else:
        terminal.say_table(
            [source, *_cells(verdict), verdict.reason] for source, verdict in reviews
        )


@reads_recordings
def recognize(
    recording: Annotated[Path, Argument(metavar="RECORDING", help="The take or takes to name.")],
    paths: Annotated[list[Path], Argument(metavar="SKILL", help="The skills to choose from.")],
    reading: dict[str, Any],
    as_json: AsJson = False,
) -> None:
    """Rank skills by how well a take fits them, best first."""
    skills = {str(path): handhold.load(path) for path in paths}
    takes = handhold.read(recording, **reading)
    rankings = _judged(takes, lambda take: handhold.recognize(take, skills))
    if as_json:
        terminal.say_json(
            [
                {"take": source, "skill": m.name, "score": m.score, "consistent": m.consistent}
                for source, matches in rankings
                for m in matches
            ]
        )
        return
    for source, matches in rankings:
        if len(rankings) > 1:
            terminal.say(f"{source}:")
        terminal.say_table([match.name, *_cells(match)] for match in matches)


def _judged(takes: list[Any], judge: Callable[[Any], Any]) -> list[tuple[str, Any]]:
    """Each take's source, with what `judge` makes of it."""
    results = []
    with terminal.progress("Comparing", len(takes)) as step:
        for take in takes:
            results.append((take.source, judge(take)))
            step()
    return results


def _cells(verdict: Any) -> list[str]:
    return [f"{verdict.score:5.2f}", "fits" if verdict.consistent else "does not fit"]
