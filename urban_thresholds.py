"""The installed command. It starts outside `lib`, since a user's own package may have that name."""

import sys
from pathlib import Path


def main() -> int:
    """Run the command line with the `lib` that lies beside this file."""
    sys.path.insert(0, str(Path(__file__).parent))
    from lib.run import cli

    return cli.main()
