"""The `knomic` command. Commands only parse options and print."""

from knomic.commands._group import CommandGroup

main = CommandGroup("knomic", package=__name__, help="Learn readable Soar agents from demonstrations.")
