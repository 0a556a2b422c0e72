"""`python -m eor_gp` is `eor-gp`."""

from eor_gp.cli import main

if __name__ == "__main__":
    main()
