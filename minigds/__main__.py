"""`python -m minigds` is the `minigds` command."""

from minigds.cli import main

if __name__ == "__main__":
    main()
