"""What each part of a way of choosing objects costs, in nats, beyond naming its fields and inputs."""

# A measure of one object.
RELATED = 0.7  # a field against an input of its unit
NAMESAKE = 1.5  # less, where the two have a word in common
NO_UNIT = 0.7
SIZE = 0.7  # without its sign
COMBINED, UNLIKE = 1.5, 1.0  # of two fields, and more if their units differ
MARGIN = 2.0  # with a second input
DISTANCE, CITY_BLOCKS = 1.0, 2.0  # in all, and more if it is along the axes
AGAINST_MEAN = 4.0
IDENTIFIER = 2.0  # an id that is taken for a quantity
WEIGHT = 4.5  # each constant of a weighted sum
ORDER = 0.7  # for each text in an order of preference

# A test of one object.
TEST, DENIAL, ZERO, NEIGHBOUR = 0.5, 0.3, 0.5, 1.5
SIDED = 2.5  # for one of two texts, by the sign of a sensor
EITHER = 1.5  # for joining two with `or`
CODE = 1.5  # a whole number that is compared for equality
THRESHOLD = 3.0  # one that is yet to be set
STRICT = 0.5  # what it must save to have a value that was seen as a strict limit
FAMILIAR = 0.7  # in all, for a test or a whole filter that is in use
MIRRORED = 1.5  # more, for its mirror image
AWAITED = 1.0  # less than nothing, for a test that some object passes whenever the expert comes to choose

# What is made of the objects that pass.
SOME, COUNT, TOTAL, PICK = 0.5, 2.0, 2.5, 2.0
ANY_AT_ALL = 2.0  # less, for asking only whether there is anything to choose
MOST = 0.3  # the nearest, cheapest or earliest is wanted more often than the opposite
MEMBER = 1.6  # in all, to ask about an object that is picked already
SHARED = 1.5  # less, for each key or test that another pick has too
KEY, SECOND_KEY, NO_KEY = 0.7, 1.5, 2.2
TYING = 1.5  # more, for a last key by which objects are often level
UNREAD_FIELD, UNREAD_PARAMETER = 2.5, 3.3  # less, for reading one that nothing else in the program does
WORKED_IN = 0.65  # the share of that for a key of several fields
WEIGHED = 2.0  # more, for a mean in which one field weighs another
NO_ID = 1.0  # for staying with an object that has no id
AFRESH, KEPT = 0.5, 2.0  # more than a pick that is made as an operator starts

PASSED_ON, MOST_PASSED_ON = 0.5, 2.0  # the share of what a condition cost to find that each use costs
UNPROVEN = 2.0  # more for each use, if it explained only a part of what it was found for
CHANCE = 7.0  # what such a part must save, beyond paying for itself
MISS, SLIP = 7.0, 4.0  # a choice that goes unexplained, of an exact expert and of a sloppy one
RIVAL = 2.0  # the most by which another way of choosing may be dearer, to be searched further
