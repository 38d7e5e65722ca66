"""The kernel settings that our rule files rely on. A file sets them itself, whatever its host has chosen."""

SETTINGS = """\
soar wait-snc on
soar max-elaborations 10000
# A chunk would repeat a substate's result at the wrong time, and forgetting would erase the agent's memory.
chunk never
wm activation --set activation off
# Otherwise each switch of operator keeps the last one's justification alive, and memory grows without end.
chunk add-osk off
# For speed, a rule matches its operator before it looks at the top state.
production optimize-attribute top-state 2"""

DRAW_SETTINGS = """\
# Operators are drawn in proportion to their numeric preferences.
decide indifferent-selection --softmax"""

SETTING_COMMANDS = [
    line.split() for line in f"{SETTINGS}\n{DRAW_SETTINGS}".splitlines() if not line.startswith("#")
]
"""The words of each. None changes what an agent does in a fresh kernel whose host keeps the interface."""
