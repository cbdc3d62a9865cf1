"""`python -m mlsupertree` runs the command."""

from mlsupertree.cli import main

if __name__ == "__main__":
    main()
