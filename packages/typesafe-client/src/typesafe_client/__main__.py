"""`python -m typesafe_client` is the `typesafe` command, for installs that leave it off PATH."""

from ._cli import main

if __name__ == "__main__":
    main()
