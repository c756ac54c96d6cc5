"""The command line in a process that signals itself. A fork server imports this once for all."""

import contextlib
import gc
import importlib
import os
import signal
import sys

from optimizer.cli.main import main
from optimizer.models import provider

provider.litellm()
for module in ("openai.resources", "optimizer.api.resume", "optimizer.loop.graph", "optimizer.api.study"):
    importlib.import_module(module)
for module in ("optimizer.report.run_page", "optimizer.report.study_page", "optimizer.cli.terminal"):
    importlib.import_module(module)
gc.freeze()  # or every fork would walk, and so copy, all that was imported


def live(arguments, out, log, environment, writes_left, ending):
    """Signals itself just before its nth change to the folder `out`, if it gets that far."""

    def count(event, details):
        nonlocal writes_left
        writes = event == "os.rename" or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(details[0]).startswith(str(out)):
            writes_left -= 1
            if writes_left == 0:
                os.kill(os.getpid(), ending)

    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["harnessopt", *map(str, arguments)]
    with log.open("w", encoding="utf-8") as file, contextlib.redirect_stderr(file):
        sys.addaudithook(count)
        main()
