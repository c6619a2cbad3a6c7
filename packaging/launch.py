"""The entry point of the build that needs no Python."""

import os
import sys

from spectt.cli import main

if __name__ == "__main__":
    # A program without a console on Windows has no standard streams.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    main()
