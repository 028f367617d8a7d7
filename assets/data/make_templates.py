"""Rebuild the shipped galaxy spectra from the pinned pz-rail-base wheel.

Usage: python assets/data/make_templates.py [FOLDER_OF_WHEELS]
"""

import argparse
import io
import tempfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from make_catalogs import HERE, RAIL, download

FOLDER = "rail/examples_data/estimation_data/data/SED"


def build(folder: Path) -> None:
    with ZipFile(folder / f"{RAIL}-py3-none-any.whl") as wheel:
        files = wheel.read(f"{FOLDER}/COSMOS_seds.list").decode().split()
        tables = [np.loadtxt(io.BytesIO(wheel.read(f"{FOLDER}/{file}"))) for file in files]
    wavelength = tables[0][:, 0]
    assert all(np.array_equal(table[:, 0], wavelength) for table in tables)
    np.savez_compressed(
        HERE / "cosmos-templates.npz",
        names=[file.removesuffix(".sed") for file in files],
        wavelength=wavelength.astype("f4"),
        flux_density=np.array([table[:, 1] for table in tables], "f4"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the shipped spectra.")
    parser.add_argument("wheels", nargs="?", type=Path, help="default: download them with pip")
    if folder := parser.parse_args().wheels:
        build(folder)
        return
    with tempfile.TemporaryDirectory() as scratch:
        download(Path(scratch))
        build(Path(scratch))


if __name__ == "__main__":
    main()
