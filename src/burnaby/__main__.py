"""`python -m burnaby`."""

from burnaby.cli.main import main

main()
