"""The page's HTML. Users' text, which is in names and in messages, is escaped here."""

from html import escape
from importlib.resources import files

from handhold.report import counted
from handhold.workbench.scene import Scene

STYLE = f"<style>{(files(__package__) / 'style.css').read_text(encoding='utf-8')}</style>"


def banner(scene: Scene) -> str:
    """Over the top of the view: what to do next, and what has just happened."""
    asked = scene.shelf.question and not scene.playing
    hint = "The red take does not fit. Keep it, or discard it?" if asked else scene.hint()
    text, is_error = scene.note
    tone = "hh-error" if is_error else "hh-done"
    note = f'<p class="hh-note {tone}" role="status">{escape(text)}</p>' if text else ""
    return (
        f'<div class="hh-banner" aria-busy="{str(not scene.ready).lower()}">'
        f'<p class="hh-hint">{escape(hint)}</p>{note}</div>'
    )


def key(scene: Scene) -> str:
    """In a corner of the view: the plots, and what the marks mean."""
    if not scene.shelf.skill:
        return ""
    marks = "".join(
        f'<span><i class="hh-{mark}"></i>{word}</span>' for mark, word in scene.legend.items()
    )
    chart = scene.chart and f'<div class="hh-chart">{scene.chart}</div>'
    return f'<div class="hh-key">{chart}<div class="hh-legend">{marks}</div></div>'


def question(scene: Scene) -> str:
    """Why the take in question does not fit."""
    if not scene.shelf.question:
        return ""
    waiting = len(scene.shelf.current.waiting)
    behind = f"<p>Next in line: {counted(waiting, 'take')}.</p>" if waiting else ""
    return (
        '<div class="hh-question" role="alert"><b>Keep or discard this take?</b>'
        f"<p>{escape(str(scene.shelf.question))}</p>{behind}</div>"
    )


def summary(scene: Scene) -> str:
    """The current skill in a line."""
    skill = scene.shelf.skill
    text = f"{counted(skill.count, 'take')} · {skill.duration:.1f} s" if skill else "No takes yet"
    return f'<p class="hh-summary">{text}</p>'


def camera(scene: Scene) -> str:
    """How to move the camera."""
    return f'<p class="hh-remark">{scene.camera_hint}</p>'
