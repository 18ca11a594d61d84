"""What a task says about itself."""

from collections.abc import Sequence

import numpy as np

from handhold.errors import listing
from handhold.numerics import Array
from handhold.skill import Summary
from handhold.task.region import Region
from handhold.task.self_test import Result
from handhold.task.tolerances import MOVED


def remarks_on(region: Region, count: int, results: Sequence[Result]) -> tuple[str, ...]:
    """What a teacher should know about a task of `count` takes."""
    ways, said = len(region.ways), []
    if count == 1:
        said.append("From one take, the object that is nearest to the tool is taken to matter.")
    if (error := float(np.median(region.ways[0].errors))) > MOVED * region.size:
        miss = region.layout.length(error)
        said.append(f"The takes predict each other only to {miss}, and plans may miss by as much.")
    if ways > 1:
        said.append(f"The takes show {ways} ways. A plan takes the one that suits its scene.")
    if idle := [n for i, n in enumerate(region.layout.objects) if i not in region.relevant]:
        said.append(f"The tool never works at {listing(idle)}, so no plan depends on that.")
    said += [f"No plan follows {each.take}. {each.left_out}" for each in results if each.left_out]
    return tuple(said)


def summary_of(
    region: Region,
    results: Sequence[Result],
    start: Array,
    postures: Array,
) -> Summary:
    """The summary of a task that usually begins at `start`, and was shown in (n, d) postures."""
    layout, stages = region.layout, region.ways[0].stages
    relevant = [layout.objects[index] for index in region.relevant]
    places = zip(layout.objects, layout.places, strict=True)
    return Summary(
        facts={
            "objects": {name: list(place.keys) for name, place in places},
            "mattering": relevant,
            "stages": [stage._asdict() for stage in stages],
            "ways": len(region.ways),
            "self_test": [each._asdict() for each in results],
        },
        figures={
            "objects that matter": listing(relevant) or "none",
            "stages": ", ".join(f"{stage.name} ({stage.ruler})" for stage in stages),
        },
        columns={"start": start, "lowest": postures.min(axis=0), "highest": postures.max(axis=0)},
    )
