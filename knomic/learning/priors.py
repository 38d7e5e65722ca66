"""What each part of an explanation costs, in nats. The less likely it is beforehand, the dearer.

The order of the costs does most of the generalising: a sensor against a parameter, a symbol or an absence,
then a sensor against a constant or another sensor, then the same with an offset, then memory.
"""

# What is used, beyond the cost of saying which of its kind it is.
PARAMETER, SENSOR, COUNT = 0.7, 0.5, 3.5
PRESENCE, SYMBOL, PARAMETER_ALONE, SENSOR_PAIR = -0.1, 0.5, 2.0, 1.5

# What is remembered of it, beyond its own cost.
KEPT, EXTREME, TREND, TALLY, CHANGE = 2.5, 3.5, 3.5, 3.0, 3.5
SPELL, TICK, SMOOTHED = 1.5, 3.0, 4.0
EARLIER = 0.7  # for going back to another operator
UNVARIED = 3.0  # for a kept value that was always the same, and so may as well be a constant
RANK = 0.5  # for each step down a list of operators, from the likeliest

# How it is combined.
OPERATION, TABLE = 1.0, 2.0
POWERS = {1.0: 0.0, -1.0: 0.3, 2.0: 1.5, -2.0: 1.8, 0.5: 2.0, -0.5: 2.0}
KIN = 2.0  # for what is worked out from inputs that belong together
BEND = 3.0  # more, for a product or a power in a law that is only approximate
DIAL = 0.5  # for reading a compass or a clock to either side of its zero
ERROR = 2.0  # less, for the gap between a sensor and its set-point

# What it is tested against, beyond the cost of any constant's value.
ZERO, OFFSET, RATIO, LIMIT = 1.2, 1.8, 2.5, 3.0
CLAUSE = 1.0
ROUND = 6.5  # the most that a test of a round constant costs, beyond naming its input
LOOSE = 2.0  # for supposing that a test is only near the one that the expert goes by

# What is known of an input.
NO_UNIT, OTHER_UNIT, CODE = 0.5, 1.5, 1.5
NOISE = 4.0  # in a demonstration it never changes, or each value is independent of the last
CLOCK = 6.0  # it runs its own course, whatever happens
DRIFT = 3.0  # it wanders, whatever the expert does
OF_OBJECTS, LEFT_BEHIND = 0.3, 0.7  # it is a tally; it is of a picked object that is not being worked on
NAMESAKE = 1.5  # less, for comparing two inputs whose names share a word
FAVOUR = 1.2  # less, for one that is known to matter here

# What an action takes its value from.
COPIED_PARAMETER, COPIED_SENSOR, HOLD = 2.5, 4.5, 3.5
SHAPE = 2.5  # more
PAIR = 3.5  # less, for two inputs that belong together
SHARED_LAW = 2.2  # in all, for one that is in use
COINCIDENCE = 8.0  # more, for a sensor that gives only one value
ECHO = 40.0  # more, for a test of a sensor that only follows the action in question
