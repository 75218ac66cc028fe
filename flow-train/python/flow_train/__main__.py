"""The `flow-train` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only take note of Ctrl-C, and wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["flow-train", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
