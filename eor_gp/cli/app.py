"""The application that the commands join, and the options they share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from eor_gp.base.errors import InputError


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuse an option that is given twice, since all but its last value would be dropped."""
        name, command, rest = super().resolve_command(ctx, args)
        words = [word.partition("=")[0] for word in rest]
        for option in command.params if command else ():
            if not option.multiple and sum(word in option.opts for word in words if word.startswith("-")) > 1:
                raise InputError(
                    f"{option.opts[-1]} is given more than once, but {name} takes one value of it."
                )
        return name, command, rest


app = typer.Typer(
    cls=_Commands,
    help="Gaussian-process reionization histories for CLASS, MontePython and Cobaya.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Folder for the results.")]
ParamFile = Annotated[
    Path, typer.Option("-p", "--param", metavar="FILE", help="A .param file, or a shipped run.")
]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Local processes. Default: one a core.")]
Mpi = Annotated[bool, typer.Option("--mpi", help="Work on the ranks of an MPI job instead.")]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the defaults of the others stand in one place."""
    return {name: value for name, value in options.items() if value is not None}
