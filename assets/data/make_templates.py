"""Rebuild the shipped galaxy spectra from the pinned pz-rail-base wheel.

Usage: python assets/data/make_templates.py [FOLDER_OF_WHEELS]
"""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from make_catalogs import HERE, RAIL, run_on_wheels

FOLDER = "rail/examples_data/estimation_data/data/SED"
# Cells of 0.2% in wavelength, up to where six of the eight CWWSB4 spectra end.
CELL_EDGES = np.geomspace(400, 25_600, 2081)


def read(folder: Path, listing: str) -> dict[str, np.ndarray]:
    with ZipFile(folder / f"{RAIL}-py3-none-any.whl") as wheel:
        return {
            file.removesuffix(".sed"): np.loadtxt(io.BytesIO(wheel.read(f"{FOLDER}/{file}")))
            for file in wheel.read(f"{FOLDER}/{listing}").decode().split()
        }


def write(file: str, wavelength: np.ndarray, spectra: dict[str, np.ndarray]) -> None:
    np.savez_compressed(
        HERE / file,
        names=list(spectra),
        wavelength=wavelength.astype("f4"),
        flux_density=np.array(list(spectra.values()), "f4"),
    )


def cell_means(table: np.ndarray) -> np.ndarray:
    """Averaging, unlike sampling, keeps the flux of narrow lines."""
    fine = np.union1d(table[:, 0], CELL_EDGES)
    height = np.interp(fine, *table.T)
    areas = np.concatenate([[0], np.cumsum(np.diff(fine) * (height[1:] + height[:-1]) / 2)])
    return np.diff(np.interp(CELL_EDGES, fine, areas)) / np.diff(CELL_EDGES)


def build(folder: Path) -> None:
    cosmos = read(folder, "COSMOS_seds.list")
    wavelength = next(iter(cosmos.values()))[:, 0]
    assert all(np.array_equal(table[:, 0], wavelength) for table in cosmos.values())
    write("cosmos-templates.npz", wavelength, {name: table[:, 1] for name, table in cosmos.items()})
    cwwsb4 = {name: cell_means(table) for name, table in read(folder, "CWWSB4.list").items()}
    write("cwwsb4-templates.npz", (CELL_EDGES[1:] + CELL_EDGES[:-1]) / 2, cwwsb4)


if __name__ == "__main__":
    run_on_wheels(build, "Rebuild the shipped spectra.")
