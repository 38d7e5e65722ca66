"""The `samuel` command. Commands only parse options and print."""

from knomic.commands._group import CommandGroup

main = CommandGroup("samuel", package=__name__, help="Compile advice into rules, and refine them with a GA.")
