"""The populations that surveys observe. `docs/simulation.md` says what each was fitted to."""

from photoz_core.simulation.population import Kind, Population

SPECTROSCOPIC = Population(
    name="spectroscopic",
    filter="decamDR1-r",
    highest_redshift=1.5,
    kinds=(
        Kind(
            share=0.27,
            limit=(20.0, 0.35),
            slope=0.5,
            redshift=(0.37, 0.27, 3.0),
            template=(5, 3),
            lines=1,
        ),
        Kind(
            share=0.33,
            limit=(20.0, 0.35),
            slope=0.5,
            redshift=(0.26, 0.25, 2.0),
            template=(16, 5),
            dust=0.1,
            lines=15,
        ),
        Kind(share=0.25, limit=(22.0, 0.8), slope=0.7, redshift=(0.8, 0.17, 8.0), template=(4, 3)),
        Kind(
            share=0.15,
            limit=(23.4, 0.25),
            slope=1.0,
            redshift=(1.2, 0.15, 4.0),
            template=(25, 2.5),
            dust=0.07,
            lines=100,
        ),
    ),
)


def _field(name, filter, limit, slope, top):
    return Population(
        name=name,
        filter=filter,
        highest_redshift=top,
        kinds=(
            Kind(
                share=0.08,
                limit=(limit, 0),
                slope=slope - 0.1,
                redshift=(1.1, 0.15, 2.5),
                template=(5, 3),
            ),
            Kind(
                share=0.32,
                limit=(limit, 0),
                slope=slope,
                redshift=(0.95, 0.13, 2.0),
                template=(18, 4),
                dust=0.08,
                lines=20,
            ),
            Kind(
                share=0.6,
                limit=(limit, 0),
                slope=slope + 0.03,
                redshift=(0.9, 0.15, 1.5),
                template=(25, 3),
                dust=0.08,
                lines=60,
            ),
        ),
    )


LSST_GOLD = _field("lsst-gold", "lsst2023-i", 25.3, 0.33, 4.0)
DUNE = _field("dune", "Euclid-VIS", 25.0, 0.48, 6.0)
EUCLID_WIDE = _field("euclid-wide", "Euclid-VIS", 24.5, 0.35, 4.0)

POPULATIONS = {p.name: p for p in (SPECTROSCOPIC, LSST_GOLD, DUNE, EUCLID_WIDE)}
