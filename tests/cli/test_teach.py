import subprocess
import sys
from pathlib import Path

import pytest

import handhold as hh
from handhold.cli import terminal
from handhold.formats import skill_file

GOOD, MISFIT = "wave-extra.csv", "sit_down/take_01.csv"
TAUGHT = 9  # The takes in the demo's wave.skill.


def count():
    return hh.load("wave.skill").count


def answer(monkeypatch, reply):
    """Put a person at the terminal, whose replies come from `reply()`."""
    monkeypatch.setattr(terminal, "can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", reply)


def test_a_take_that_fits_is_taught_in_place(cli):
    expected = hh.load("wave.skill").teach(hh.read(GOOD)[0])
    assert "Taught 1 take" in cli.ok(f"teach wave.skill {GOOD}").out
    assert Path("wave.skill").read_bytes() == skill_file.to_bytes(expected)


def test_with_no_terminal_a_misfit_leaves_the_skill_unchanged(cli):
    message = cli.refuses(f"teach wave.skill {GOOD} {MISFIT}")
    assert all(word in message for word in (MISFIT, "--keep", "--discard"))
    assert count() == TAUGHT


@pytest.mark.parametrize(("option", "added"), [("--keep", 2), ("--discard", 1)])
def test_an_option_settles_the_question(cli, option, added):
    assert MISFIT in cli.ok(f"teach wave.skill {GOOD} {MISFIT} {option}").err
    assert count() == TAUGHT + added


@pytest.mark.parametrize(("replies", "added"), [(["", "yes", " K"], 1), (["discard"], 0)])
def test_a_person_is_asked_until_the_answer_is_clear(cli, monkeypatch, replies, added):
    answer(monkeypatch, iter(replies).__next__)
    result = cli.ok(f"teach wave.skill {MISFIT}")
    assert result.err.count("Keep or discard") == len(replies)
    assert count() == TAUGHT + added


@pytest.mark.parametrize("interruption", [EOFError, KeyboardInterrupt])
def test_leaving_the_question_changes_nothing(cli, monkeypatch, interruption):
    def leave():
        raise interruption

    answer(monkeypatch, leave)
    assert cli.run(f"teach wave.skill {GOOD} {MISFIT}").status != 0
    assert count() == TAUGHT


def test_another_command_can_teach_while_a_person_thinks(cli, monkeypatch):
    def teach_meanwhile():
        command = [sys.executable, "-m", "handhold.cli", "teach", "wave.skill", GOOD]
        subprocess.run(command, check=True, timeout=120)
        return "keep"

    answer(monkeypatch, teach_meanwhile)
    cli.ok(f"teach wave.skill {MISFIT}")
    assert count() == TAUGHT + 2


def with_cell(lines, text):
    return [*lines[:30], f"{lines[30].rpartition(',')[0]},{text}", *lines[31:]]


def delayed(line, seconds):
    time, _, rest = line.partition(",")
    return f"{float(time) + seconds},{rest}"


BAD_TAKES = {
    "empty": lambda lines: [],
    "one row": lambda lines: lines[:2],
    "never moves": lambda lines: [lines[0], *(delayed(lines[1], n) for n in range(20))],
    "lacks HeadYaw": lambda lines: [lines[0].replace("Head", "Neck"), *lines[1:]],
    "oops": lambda lines: with_cell(lines, "oops"),
    "infinite": lambda lines: with_cell(lines, "inf"),
    "gap": lambda lines: [*lines[:45], *(delayed(line, 20) for line in lines[45:])],
}


@pytest.mark.parametrize("cause", BAD_TAKES)
def test_a_bad_take_is_named_with_its_cause_and_changes_nothing(cli, cause):
    lines = BAD_TAKES[cause](Path(GOOD).read_text().splitlines())
    Path("bad.csv").write_text("".join(f"{line}\n" for line in lines))
    before = Path("wave.skill").read_bytes()
    for line in (f"teach wave.skill {GOOD} bad.csv --keep", "review wave.skill bad.csv"):
        message = cli.refuses(line)
        assert message.startswith("Error: bad.csv: ")
        assert cause in message
    assert Path("wave.skill").read_bytes() == before


def test_an_unusable_take_among_others_can_be_reviewed_and_discarded(cli):
    lines = BAD_TAKES["never moves"](Path(GOOD).read_text().splitlines())
    Path("bad.csv").write_text("\n".join(lines))
    assert "never moves" in cli.ok(f"review wave.skill bad.csv {GOOD}").out
    assert "never moves" in cli.ok(f"teach wave.skill bad.csv {GOOD} --discard").err
    assert count() == TAUGHT + 1
