import signal
import subprocess
import sys
import urllib.request

import pytest

from handhold.cli import run


def test_it_serves_the_page_until_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "handhold.cli", "workbench", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A CI job may ignore it.
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert page.status == 200
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, output) == (0, "")
    assert "Traceback" not in errors
    assert (tmp_path / "handhold-workbench" / "work.sqlite").is_file()


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["--robot", "noa"], "nao"), (["a-file"], "a-file: ")]
)
def test_bad_arguments_get_a_message(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a-file").touch()
    assert run(["workbench", "--no-browser", *arguments]) == 1
    assert cause in capsys.readouterr().err
