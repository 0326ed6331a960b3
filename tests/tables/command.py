import json

from typer.testing import CliRunner

from theory import InputError
from verify._cli.app import app


def direction(path, *options):
    """The command's answer. If it refuses the input, its message is raised."""
    arguments = ["direction", str(path), "--json", *options]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    answer = json.loads(done.stdout)
    if done.exit_code == 2:
        raise InputError(answer["error"])
    assert done.exit_code == 0, answer
    return answer
