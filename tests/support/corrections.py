"""Standing in for a later release, in which the shipped data sets have been corrected."""

import shutil
from contextlib import contextmanager

import pytest

from eor_gp.datasets import catalog
from eor_gp.datasets.uv import truncation


def _forget_shipped_data():
    for module in (catalog, truncation):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


@contextmanager
def corrected_sets(folder, stems=("qhii_modern", "qhii_paper", "uv17_a", "uv17_b", "uvlf_schechter")):
    """Within this block, each of these shipped tables lacks its first two rows. `folder` gets the copy."""
    shutil.copytree(catalog._FOLDER, folder)
    for stem in stems:
        file = folder / f"{stem}.csv"
        titles, *rows = [line for line in file.read_text().splitlines() if not line.startswith("#")]
        file.write_text("\n".join([titles, *rows[2:]]) + "\n")
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(catalog, "_FOLDER", folder)
            _forget_shipped_data()
            yield
    finally:
        _forget_shipped_data()
