"""The command that serves the explorer."""

import sys
from typing import Annotated

from gainset.cli.options import Input, option
from gainset.cli.terminal import say
from gainset.model.extras import require


def explore(
    source: Input,
    port: Annotated[int, option("The port on this machine; any free one unless given.", "N")] = 0,
    browser: Annotated[bool, option("Open the page, when run from a terminal.")] = True,
    time_limit: Annotated[float, option("For each query.", "SECONDS", panel="Resources")] = 10,
    threads: Annotated[
        int | None, option("All cores, unless given.", "N", panel="Resources")
    ] = None,
) -> None:
    """Click a product and see its bundles, in a page served to this machine only."""
    require("explore")
    import webbrowser

    from gainset.view.explorer import Explorer
    from gainset.view.server import LOOPBACK, Server, listen

    with listen(port) as listener:
        explorer, port = Explorer(source.read(), time_limit, threads), listener.getsockname()[1]
        explorer.warm_up()
        address = f"http://{LOOPBACK}:{port}/"
        print(address, flush=True)
        say(f"The explorer is at {address}. Ctrl-C ends it.")
        if browser and sys.stdout.isatty():
            webbrowser.open(address)
        Server(explorer, port).run([listener])
