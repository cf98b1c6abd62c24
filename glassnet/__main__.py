"""`python -m glassnet`, for when the `glassnet` command is not on the path."""

from glassnet.cli import main

main()
