"""Show how a catalogue file is understood."""

import argparse
from dataclasses import asdict

from dashboard.cli.console import print_json
from dashboard.cli.flags import add_json_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_json_flag(parser)


def execute(options: argparse.Namespace) -> None:
    from photoz_core.io import read_catalog

    catalog = read_catalog(options.file)
    assert catalog.reading is not None
    if options.json:
        print_json({"bands": catalog.bands, **asdict(catalog.reading)})
    else:
        print(f"{catalog.name}: {catalog.reading}")
