"""`python -m typesafe_client.testing` is `typesafe mock`."""

import sys

from .._cli import main

if __name__ == "__main__":
    main(["mock", *sys.argv[1:]], prog_name="typesafe")
