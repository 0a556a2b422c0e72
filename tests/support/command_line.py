"""Running `eor-gp` as a user does."""

import subprocess
import sys

EOR_GP = [sys.executable, "-m", "eor_gp"]


def cli(*arguments, **options):
    """The finished process. `options` are those of `subprocess.run`."""
    return subprocess.run([*EOR_GP, *map(str, arguments)], capture_output=True, text=True, **options)
