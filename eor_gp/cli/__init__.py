"""The command line: parse, call, print. Commands import their work only when they run."""

import atexit
import gc
import sys
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pkgutil import iter_modules

from eor_gp.base.errors import InputError

from .app import app


def main() -> None:
    # The libraries build millions of objects that last. Searching those for garbage, again and again and
    # once more at exit, would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    try:
        app(prog_name="eor-gp")
    except InputError as error:
        sys.exit(f"error: {error}")
    except (MemoryError, BrokenExecutor):
        sys.exit(
            "error: out of memory, or a worker was killed. The same command resumes; try fewer --workers."
        )
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
