"""Start the dashboard."""

import argparse

from dashboard.cli.console import tell
from dashboard.cli.flags import add_mapping_flag, load_mapping, read_file
from photoz_core.errors import InputError

LOOPBACK = "127.0.0.1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="Catalogues to offer.")
    parser.add_argument("--port", type=int, default=5006, metavar="N", help="Default: 5006.")
    parser.add_argument(
        "--address", default=LOOPBACK, metavar="A", help="Default: this computer only."
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="HOST:PORT",
        help="Another name under which browsers reach this server.",
    )
    add_mapping_flag(parser, "--mapping", "the files")
    parser.add_argument("--show", action="store_true", help="Open a browser.")


def execute(options: argparse.Namespace) -> None:
    from dashboard.offer import offer_catalogs
    from photoz_core.compiled import announce_compiling

    if not 0 < options.port < 2**16:
        raise InputError(f"There is no port {options.port}; give --port a number up to 65535.")
    with announce_compiling(tell):
        offer = offer_catalogs(
            [
                read_file(path, load_mapping(options.mapping))
                for path in dict.fromkeys(options.files)
            ]
        )
        import panel as pn

        from dashboard import shell

        shell.warm_up()
    hosts = dict.fromkeys(["localhost", LOOPBACK, options.address])
    try:
        server = pn.serve(
            lambda: shell.build_page(offer),
            port=options.port,
            address=options.address,
            websocket_origin=[f"{host}:{options.port}" for host in hosts] + options.allow_origin,
            title=shell.TITLE,
            show=options.show,
            start=False,
            verbose=False,
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {options.address}:{options.port} ({error.strerror}); "
            "choose another --port or --address."
        ) from None
    tell(f"{shell.TITLE} is at http://{options.address}:{options.port} (Ctrl+C stops it).")
    server.start()
    server.io_loop.start()
