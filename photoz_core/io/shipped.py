"""The catalogues that come with the package; `assets/data/README.md` gives their sources."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from photoz_core.assets import data_file
from photoz_core.catalog import Catalog, Reading
from photoz_core.errors import InputError
from photoz_core.io.systems import LSST, SDSS

SHIPPED: dict[str, str] = {
    "sdss": "SDSS, real ugriz",
    "dc2": "DC2, simulated LSST",
    "dc2-training": "DC2 training set, simulated",
    "dc2-validation": "DC2 validation set, simulated",
}


@cache
def shipped_catalog(name: str) -> Catalog:
    """One of `SHIPPED`. Every caller gets the same object, so do not write to its arrays."""
    if name not in SHIPPED:
        raise InputError(f"There is no catalogue '{name}'; choose from {', '.join(SHIPPED)}.")
    parts = ("dc2-training", "dc2-validation") if name == "dc2" else (name,)
    table = pa.concat_tables(pq.ParquetFile(data_file(f"{part}.parquet")).read() for part in parts)
    simulated = name != "sdss"
    bands = tuple("ugrizy" if simulated else "ugriz")
    return Catalog(
        name=name,
        bands=bands,
        flux=np.column_stack([table[f"flux_{band}"].to_numpy() for band in bands]),
        flux_error=np.column_stack([table[f"flux_err_{band}"].to_numpy() for band in bands]),
        redshift=table["redshift"].to_numpy().astype(float),
        ids=table["id"].to_numpy(),
        simulated=simulated,
        filters=dict(LSST if simulated else SDSS),
        selection_band="i" if simulated else "r",
        reading=Reading(
            rows=len(table),
            usable=len(table),
            redshift_column="redshift",
            band_columns={band: f"flux_{band}" for band in bands},
            notes=(
                "Photometry: simulated LSST fluxes."
                if simulated
                else "Photometry: SDSS model fluxes, dereddened.",
            ),
        ),
    )
