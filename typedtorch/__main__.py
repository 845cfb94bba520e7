"""`python -m typedtorch`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where the user's `json.py` would be run as ours.
    if sys.path[0] == os.getcwd():
        del sys.path[0]

    from typedtorch.cli import main

    sys.exit(main())
