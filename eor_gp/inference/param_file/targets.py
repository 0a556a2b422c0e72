"""The check that every statement of a .param file sets something that an engine reads."""

from collections.abc import Collection, Sequence

from eor_gp.base.errors import nearest
from eor_gp.likelihoods.registry import find_likelihood
from eor_gp.theory.choice import MODEL_SETTINGS, SHIPPED_PARAMETERS, SURROGATE
from eor_gp.theory.names import COSMOLOGICAL

from .statements import DATA, Statement

# The fields of `data` that are for MontePython alone, which the other engines pass over.
_MONTEPYTHON_FIELDS = (
    "N",
    "write_step",
    "over_sampling",
    "jumping",
    "jumping_factor",
    "covmat",
    "command_line",
    "boundary_loglike",
    "custom_bbn_file",
    "NS_arguments",
    "PC_arguments",
    "CH_arguments",
)
# The fields that describe the run, and the form in which each is set.
_RUN_FIELDS = {
    "experiments": "data.experiments = ['eor_x', ...]",
    "parameters": "data.parameters['x'] = [start, min, max, step, scale, role]",
    "cosmo_arguments": "data.cosmo_arguments['x'] = value",
    "path": "data.path['x'] = 'folder'",
}


def check_data_fields(statements: Sequence[Statement]) -> None:
    """Refuse a statement about `data` that would be ignored, or that has the wrong form."""
    for statement in statements:
        field = statement.field
        if statement.owner != DATA or field in _MONTEPYTHON_FIELDS:
            continue
        if field not in _RUN_FIELDS:
            raise statement.line.error(f"data.{field} would be ignored. {_what_was_meant(field)}")
        if not _has_right_form(statement):
            raise statement.line.error(f"cannot set data.{field} in this way. Write {_RUN_FIELDS[field]}.")


def check_option_owners(statements: Sequence[Statement], experiments: Collection[str]) -> None:
    """Refuse an option of a likelihood that is not among the `experiments`."""
    for statement in statements:
        owner = statement.owner
        if owner != DATA and owner not in experiments:
            hint = "" if find_likelihood(owner) else nearest(owner, [DATA, *experiments])
            raise statement.line.error(
                f"{owner!r} is not in data.experiments, so this line would be ignored. "
                f"Add it there, or remove the line. {hint}".rstrip()
            )


def check_montepython_runs(statements: Sequence[Statement]) -> None:
    """Refuse a statement that MontePython skips: it runs a line only if its owner stands before any '='."""
    for statement in statements:
        start = f"{statement.owner}."
        if start not in statement.line.text.partition("=")[0]:
            raise statement.line.error(
                f"MontePython would skip this. Begin a line of its own with {start!r}."
            )


def _has_right_form(statement: Statement) -> bool:
    has_key = statement.key is not None
    if statement.is_nested:
        return False
    if statement.field == "experiments":
        return not has_key
    if statement.field == "cosmo_arguments":
        return has_key or statement.operator is None
    return has_key and statement.operator is None


def _what_was_meant(field: str) -> str:
    as_setting = f"Write data.cosmo_arguments[{field!r}]."
    if field in (*MODEL_SETTINGS, *SHIPPED_PARAMETERS, *COSMOLOGICAL, SURROGATE):
        return as_setting
    return nearest(field, [*_RUN_FIELDS, *_MONTEPYTHON_FIELDS]) or f"Is it a setting of CLASS? {as_setting}"
