"""A trained surrogate as a file. It is whole: reading it needs neither CLASS nor the run."""

from dataclasses import asdict
from pathlib import Path

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.storage import Arrays, read_arrays, write_arrays
from eor_gp.theory.request import ClassRequest

from .interpolation import Interpolator, RunTable
from .surrogate import Surrogate


def write_surrogate(path: Path, surrogate: Surrogate) -> None:
    """Write an .npz file, whose arrays have names such as "cosmologies.rows.tt"."""
    arrays = _prefixed("central_history", dict(surrogate.central_history))
    arrays |= _prefixed("cosmologies", _table_arrays(surrogate.cosmologies))
    if surrogate.histories:
        arrays |= _prefixed("histories", _table_arrays(surrogate.histories))
    settings = {
        "request": asdict(surrogate.request),
        "centre": surrogate.centre,
        "varied": surrogate.varied,
        "precision": surrogate.precision,
    }
    write_arrays(path, formats.SURROGATE, arrays, settings)


def read_surrogate(path: Path) -> Surrogate:
    """Read what `write_surrogate` wrote.

    Raises:
        InputError: If the file is damaged, or comes from a later release.
    """
    arrays, settings = read_arrays(path, formats.SURROGATE)
    history = _under("central_history", arrays)
    histories = _under("histories", arrays)
    try:
        return Surrogate(
            request=ClassRequest(**settings["request"] | {"derived": tuple(settings["request"]["derived"])}),
            centre=settings["centre"],
            varied=tuple(settings["varied"]),
            central_history={name: value if value.ndim else value.item() for name, value in history.items()},
            cosmologies=_table(_under("cosmologies", arrays)),
            histories=_table(histories) if histories else None,
            precision=settings["precision"],
        )
    except KeyError as error:
        raise InputError(f"{path} holds no whole surrogate: it lacks {error}.") from error


def _table_arrays(table: RunTable) -> Arrays:
    arrays = asdict(table.interpolator) | {"failures": table.failures}
    return arrays | _prefixed("rows", dict(table.rows)) | _prefixed("reference", table.reference)


def _table(arrays: Arrays) -> RunTable:
    interpolator = Interpolator(
        arrays["origin"], arrays["transform"], arrays["nodes"], float(arrays["length"])
    )
    return RunTable(
        interpolator, _under("rows", arrays), _under("reference", arrays), int(arrays["failures"])
    )


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": values for name, values in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `_prefixed`, for those of `arrays` that have the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): values for name, values in arrays.items() if name.startswith(start)}
