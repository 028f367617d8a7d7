"""Run one experiment and print its verdict and metrics."""

import argparse

from dashboard.cli.console import print_json, progress, tell_readings
from dashboard.cli.flags import add_json_flag, add_knob_flags, experiment_from
from photoz_core.experiment.settings import Experiment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)
    add_knob_flags(parser)


def execute(options: argparse.Namespace) -> None:
    experiment = experiment_from(options)
    from photoz_core.experiment.runner import run

    with progress():
        result = run(with_files_read(experiment))
    if options.json:
        print_json(result.to_dict())
    else:
        print(result)


def with_files_read(experiment: Experiment) -> Experiment:
    """Read the user's files once, and say what was recognised and what was dropped."""
    from photoz_core.experiment.sources import NAMED, resolve

    files = {
        role: resolve(source)
        for role in ("catalog", "target")
        if (source := getattr(experiment, role)) is not None and source not in NAMED
    }
    tell_readings(files.values())
    return experiment.replace(**files)
