"""`python -m typedtorch`."""

import sys

from typedtorch.cli import main

if __name__ == "__main__":
    sys.exit(main())
