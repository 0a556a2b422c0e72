"""Commands that show and convert measurements."""

from pathlib import Path
from typing import Annotated

import typer

import eor_gp

from .app import Json, app


@app.command()
def uv_density(
    source: Annotated[str, typer.Argument(help="A shipped UV set, or a table of densities, fits or bins.")],
    m_trunc: Annotated[
        float | None, typer.Option(metavar="M", help="Faintest magnitude. Default: the table's own, or -17.")
    ] = None,
    form: Annotated[
        str, typer.Option(metavar="schechter|dpl", help="The function fitted to bins.")
    ] = "schechter",
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the table here.")
    ] = None,
    json: Json = False,
) -> None:
    """UV luminosity densities down to any magnitude."""
    from eor_gp.base.storage import to_json
    from eor_gp.commands.uv_density import density_table

    result = eor_gp.uv_density(source, m_trunc, form=form, output=output)
    if json:
        print(to_json(result))
    elif output:
        print(*result["notes"], f"Wrote {len(result['z'])} densities to {output}.", sep="\n")
    else:
        print(density_table(result), end="")


@app.command()
def data(json: Json = False) -> None:
    """List the shipped data sets and their references."""
    from eor_gp.base.storage import to_json
    from eor_gp.reports.summary import aligned

    sets = eor_gp.data_sets()
    rows = [("data", "name", "points", "z", "references")]
    for entry in sets:
        first, *others = entry["references"]
        redshifts = "{:g}-{:g}".format(*entry["z"]) if entry["z"] else ""
        rows.append((entry["quantity"], entry["name"], str(entry["points"]), redshifts, first))
        rows.extend(("", "", "", "", reference) for reference in others)
    print(to_json(sets) if json else aligned(rows))
