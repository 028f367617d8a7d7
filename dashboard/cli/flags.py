"""Command-line flags, made from the knobs."""

import argparse
from typing import Any

from photoz_core.experiment.knobs import Knob
from photoz_core.experiment.presets import PRESETS, preset
from photoz_core.experiment.settings import KNOBS, Experiment


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")


def add_knob_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--preset", metavar="NAME", help=f"Start from one of: {', '.join(PRESETS)}."
    )
    sections = dict.fromkeys(knob.section for knob in KNOBS.values())
    groups = {section: parser.add_argument_group(section.lower()) for section in sections}
    for knob in KNOBS.values():
        default = knob.unset if knob.default is None else knob.format(knob.default)
        form: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if knob.kind is bool
            else {"metavar": _placeholder(knob)}
        )
        groups[knob.section].add_argument(
            f"--{knob.name.replace('_', '-')}",
            default=argparse.SUPPRESS,
            help=f"{knob.help} Default: {default}.".replace("%", "%%"),
            **form,
        )


def experiment_from(options: argparse.Namespace) -> Experiment:
    """The preset, or the defaults, changed by the flags that were given."""
    start = preset(options.preset) if options.preset else Experiment()
    return start.replace(
        **{
            name: KNOBS[name].parse(value) if isinstance(value, str) else value
            for name, value in vars(options).items()
            if name in KNOBS
        }
    )


def _placeholder(knob: Knob) -> str:
    if knob.choices:
        return "|".join(knob.choices)
    if knob.listing:
        return knob.listing.example
    if knob.unit:
        return "PERCENT" if knob.unit == "%" else knob.unit.upper()
    return {int: "N", float: "X", object: "NAME|FILE"}.get(knob.kind, "NAME")
