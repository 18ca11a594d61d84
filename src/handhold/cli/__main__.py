"""`python -m handhold.cli` is the `handhold` command."""

from handhold.cli import main

main()
