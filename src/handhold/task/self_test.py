"""The self-test: a task must predict each take from the others, in that take's own scene.

It chooses the takes' canonical form, names the takes that do not belong, and refuses a task that
cannot do what it was shown.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from handhold.errors import HandholdError, listing
from handhold.numerics import Array, Frozen
from handhold.skill import Review
from handhold.takes.judging import FEWEST_TAKES, verdict
from handhold.takes.misfits import enough_for_a_way
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.canonical import CanonicalForm
from handhold.task.checks import check_takes
from handhold.task.examples import Example
from handhold.task.grouping import fit_ways
from handhold.task.layout import Layout
from handhold.task.memory import Taught
from handhold.task.order import disputed_order
from handhold.task.outcome import goals_of
from handhold.task.outliers import fumbles_among, suspects_among
from handhold.task.review import Comparison, compared, usual_events
from handhold.task.tolerances import CLEARLY, PERHAPS, PRECISE, TOUCH, VISIT
from handhold.task.way import Way

BAD = 2.0  # The score at which a take is left out. A few others vary less than good takes do.


class Result(NamedTuple):
    """One take in the self-test."""

    take: str
    error: float | None  # The others' largest miss where its tool works. A lone take has none.
    left_out: str = ""  # Why no plan follows it, if none does.


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The ways that pass the self-test, most taught first, and the takes that are in none."""

    form: CanonicalForm
    ways: tuple[Way, ...]
    left_out: tuple[Result, ...] = ()

    @classmethod
    def fit(cls, examples: Sequence[Example], layout: Layout) -> Self:
        """The model of the examples that belong together."""
        model, kept = cls._of_all(examples, layout), list(examples)
        fumbles = fumbles_among(examples, model.ways[0].aligned.size)
        majority = (len(examples) - len(fumbles)) // 2 + 1
        while better := model._without_worst(kept, majority):
            model, kept = better
        used = model._errors()
        left_out = (model._result(each) for each in examples if each.name not in used)
        return replace(model, left_out=tuple(left_out))

    def results(self, names: Sequence[str]) -> tuple[Result, ...]:
        found = {name: Result(name, error) for name, error in self._errors().items()}
        found |= {result.take: result for result in self.left_out}
        return tuple(found.get(name, Result(name, None, "It fits no way.")) for name in names)

    def scenes_among(self, taught: Taught) -> Array:
        """The (n, objects, 7) scenes that were shown, in canonical form, but for bad takes'."""
        held = [row for example in taught.examples for row in taught.rows_of(example)]
        used = {example.name: example.scene for way in self.ways for example in way.examples}
        dropped = map(self.form.scene, np.delete(taught.scenes, held, axis=0))
        return np.array([*(used[name] for name in taught.names if name in used), *dropped])

    def review(self, example: Example, threshold: float) -> Review:
        tool, outcome, *_ = self.compare(example)
        return verdict([tool], [outcome], threshold)

    def compare(self, example: Example) -> Comparison:
        """With the way that the take fits best. It may be the first to show another order."""
        form, layout = self.form, self.ways[0].aligned.layout
        forms = [form]
        if not form.order and (order := disputed_order([*self.ways[0].examples, example], layout)):
            forms += [replace(form, order=order, interchangeable=each) for each in (True, False)]
        shown = [each.example(example, layout) for each in forms]
        return min((compared(e, way) for e in shown for way in self.ways), key=lambda c: c.score)

    def check(self, examples: Sequence[Example]) -> None:
        """Refuse a model that does not predict its takes, with the likeliest cause."""
        way = self.ways[0]
        if way.count < FEWEST_TAKES or not way.objects or not _is_precise(way) or self.left_out:
            layout = way.aligned.layout
            check_takes([self.form.example(each, layout) for each in examples], layout, self.ways)
        if failures := _failures(way):
            raise _missed(way, failures[0])
        for goal in goals_of(way, knows_start=True) if way.count >= FEWEST_TAKES else ():
            if (
                not way.position_model.arcs
                and goal.is_placed
                and goal.miss > VISIT * way.aligned.size
            ):
                layout = way.aligned.layout
                raise _refusal(
                    f"the place where {layout.objects[goal.part]} is left", goal.miss, layout
                )
        misses = np.median(way.misses, axis=0) * way.at_work
        if 2 * len(self.left_out) >= len(examples) and misses.max() > TOUCH * way.aligned.size:
            raise _missed(way, int(misses.argmax()))  # Nor do the few that are left agree.

    @classmethod
    def _of_all(cls, examples: Sequence[Example], layout: Layout) -> Self:
        """In the first form that predicts the takes precisely, or about as well as any."""
        tried = []
        for form in CanonicalForm.candidates(examples, layout):
            tried.append((form, Way.fit([form.example(e, layout) for e in examples], layout)))
            if _is_precise(tried[-1][1]):
                break
        # A form with fewer keyframes has fewer errors to show, so it gains nothing by that.
        first = tried[0][1]
        costs = [
            _cost(way, first.errors.mean() * (way.at_work.sum() < first.at_work.sum()))
            for _, way in tried
        ]
        form, whole = tried[int(np.argmax(np.array(costs) <= PERHAPS * min(costs)))]
        main, *others = fit_ways(whole)
        ways = main, *(way for way in others if _is_credible(way, main))
        # Among takes that all differ, a few agree by chance.
        agreeing = sum(way.count for way in ways if way.count > 1 or whole.count < FEWEST_TAKES)
        return cls(form, ways if 2 * agreeing > whole.count else (whole,))

    def _errors(self) -> dict[str, float | None]:
        return {
            example.name: float(error) if len(way.examples) > 1 else None
            for way in self.ways
            for example, error in zip(way.examples, way.errors, strict=True)
        }

    def _result(self, example: Example) -> Result:
        tool, outcome, _, error = self.compare(example)
        review = verdict([tool], [outcome], 1.0)
        return Result(
            example.name,
            error,
            "Too few other takes go its way." if review.consistent else review.reason,
        )

    def _without_worst(
        self, examples: list[Example], majority: int
    ) -> tuple[Self, list[Example]] | None:
        """The model and the examples that are left, if the rest confirm that some suspects are bad.

        Fewer than the `majority` may be left only beside fumbles that have the same outcome.
        """
        main, layout = self.ways[0], self.ways[0].aligned.layout
        fumbles, tried = fumbles_among(examples, main.aligned.size), []
        # A take may hide by spoiling the model, so each that is missed widely is tried alone.
        errors = np.column_stack([main.errors, main.misses[:, _failures(main)]]).max(axis=1)
        wide = [main.examples[k].name for k in np.argsort(-errors) if errors[k] > BAD * main.leeway]
        each_alone = [[each for each in examples if each.name == name] for name in wide]
        others = chain(suspects_among(examples, self.ways), each_alone[:FEWEST_TAKES])
        for suspects in chain([fumbles], others):
            most = len(examples) - (2 if suspects is fumbles else majority)
            if suspects in tried or not 0 < len(suspects) <= most:
                continue
            tried.append(suspects)
            rest = self._of_all([each for each in examples if each not in suspects], layout)
            # One that does the job in a manner of its own stays, unless it spoils the rest.
            spoils = suspects is fumbles or _cost(main) > PERHAPS * _cost(rest.ways[0])
            found = dict(zip(suspects, map(rest.compare, suspects), strict=True))
            # Nor does one spoil them by needing fewer grasps.
            usual = min(usual_events(rest.ways[0].examples))
            scores = {
                e: c.score if spoils and len(e.events) >= usual else c.work
                for e, c in found.items()
            }
            bad = [each for each in suspects if scores[each] > BAD]
            kept = [each for each in examples if each not in bad]
            is_alike = all(found[each].outcome.score <= BAD for each in bad)
            if bad and rest.ways[0].count > 1 and (is_alike or len(kept) >= majority):
                return rest if bad == suspects else self._of_all(kept, layout), kept
        return None


def _is_credible(way: Way, main: Way) -> bool:
    """Whether a rarer way has enough takes, which predict each other about as well as the usual."""
    if main.count == 1:  # Of two takes that differ, neither is the odd one.
        return True
    allowed = CLEARLY * np.median(main.errors) + main.leeway
    return way.count >= enough_for_a_way(main.count) and bool(np.median(way.errors) < allowed)


def _cost(way: Way, least_error: float = 0.0) -> float:
    """How far the way misses its examples, at work and all along."""
    return float(max(way.errors.mean(), least_error) + way.misses.mean())


def _is_precise(way: Way) -> bool:
    return bool(way.errors.max() < PRECISE * way.aligned.size)


def _failures(way: Way) -> list[int]:
    """The nodes of work, or of a stop amid it, that the model misses much as a blind one would."""
    aligned, nodes = way.aligned, np.flatnonzero(way.at_work)
    if len(way.examples) < 2:
        return []
    allowed = np.full(len(way.at_work), np.inf)
    stops = aligned.common_stops
    amid = (nodes[0] < stops) | (len(nodes) == 1)
    if way.weights.all():  # Otherwise the takes go two routes, and plans keep to one.
        allowed[stops[amid & (stops < nodes[-1])]] = VISIT
    is_certain = len({len(each.events) for each in way.examples}) == 1
    for keyframe in way.keyframes:
        if way.at_work[keyframe.node] and (is_certain or keyframe.name in ("contact", "end")):
            # A part may be dropped anywhere in a large bin, if that is logged.
            is_logged = keyframe.frame >= FIRST_OBJECT and keyframe.frame != keyframe.held
            is_loose = is_logged and keyframe.name != "grasp"
            allowed[keyframe.node] = (
                VISIT if is_loose or (keyframe.name == "end" and way.objects) else TOUCH
            )
    blind = np.linalg.norm(aligned.positions - aligned.mean(aligned.positions), axis=2)
    blind /= 1 - aligned.weights[:, None]
    misses, blind = np.median([way.misses, blind], axis=1) / aligned.size
    failed = (misses > allowed) & (PERHAPS * misses > blind) | way.at_work & (misses > VISIT)
    return np.flatnonzero(failed).tolist()


def _missed(way: Way, node: int) -> HandholdError:
    aligned, names = way.aligned, {keyframe.node: keyframe.name for keyframe in way.keyframes}
    moment = names.get(node, f"stop at {aligned.mean(aligned.time)[node]:.1f} s")
    return _refusal(f"a take's {moment}", float(np.median(way.misses[:, node])), aligned.layout)


def _refusal(what: str, miss: float, layout: Layout) -> HandholdError:
    return HandholdError(
        f"The takes fail the self-test: from the others, {what} is typically missed by "
        f"{layout.length(miss)}. The poses of {listing(layout.objects)} do not say where the tool "
        "goes there. Log the object that it goes to, in the tool's frame, and check that every "
        "take shows the same job."
    )
