"""What loggers commonly call their columns."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from knomic.traces.logs.log import LogColumn
from knomic.traces.names import loose

_UNIT = r"(_?(s|secs?|seconds|[mun]s|[mun]secs?|millis|micros|nanos|utc|local|unix|epoch))*"
TIME = re.compile(
    rf"((sim|elapsed|log|unix|epoch|utc|local|ros|date)_?)?(time(_?stamp)?(_boot)?|stamp|elapsed){_UNIT}"
    r"|(t|ts)(_[mun]?s)?|seconds|millis|micros"
)
CLOCK = re.compile(
    rf"(.*_)?(time_?stamp(_sample)?|stamp|date_?time){_UNIT}|(.*_)?time_(utc|unix|boot){_UNIT}"
)
DATE = re.compile(r"(lcl_|local_|utc_)?date")
DATE_CELL = r"\d{1,4}[-./]\d\d?[-./]\d{2,4}"
EPISODE = re.compile(r"(episode|ep|traj|trajectory)_?(index|idx|id|no|num|number)")
END_FLAG = re.compile(
    r"(next_|is_|episode_)?(dones?|terminals?|terminat(ed|ions?)|truncat(ed|ions?))|timeouts|is_last"
)
START_FLAG = re.compile(r"is_first|episode_starts?")
COUNTER = re.compile(
    r"(.*_)?(index|idx|seq|sequence|counter|frames?|steps?|samples?|rows?|ticks?|records?|iteration|packet)"
    r"(_?(no|num|number|id|count))?|id|i|n|no|count|unnamed_0"
)
INDEX = re.compile(r"(frame|task|episode)_index|index_level_0")
FUTURE = re.compile(r"next_(obs|observations?|states?|success)(_.*)?")
ACTION = re.compile(r"actions?")
TAG = re.compile(
    r"(tag|signal|variable|sensor|channel|metric|point|parameter|item|entity|topic|field)(_?(name|id|path))?|name|key"
)
VALUE = re.compile(r"(tag_?)?value|val|reading|state|payload")
UNIT = re.compile(r"(eng(ineering)?_?)?units?|uom")
QUALITY = re.compile(r"quality|status")
COMMAND = re.compile(
    r"(.*_)?(cmd|commands?|actions?|acts?|setpoints?|sp|controls?|ctrl|throttle|thr|thrust|torque|steer|steering|"
    r"brake|valve|heater|pump|fan|motors?|actuators?|servo|pwm|joy|input|outputs?|elevator|aileron|rudder|buttons?|"
    r"keys?|fire|demand|u|mv|op)\d*(_.*)?"
)
REPLY = re.compile(r"(.*_)?(status|ack|feedback|mode|flags?|states?)(_.*)?")


def fits(pattern: re.Pattern[str], name: str) -> bool:
    """Names are compared as `lower_case_words`."""
    words = loose(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
    return bool(pattern.fullmatch(re.sub(r"[\W_]+", "_", words).strip("_")))


def begins_with(pattern: str, column: LogColumn) -> bool:
    """Whether its first cell is such a text."""
    return isinstance(cell := column.values[0].as_py(), str) and bool(re.fullmatch(pattern, cell))


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    """Groups of words that differ only in case, spacing, the width of their letters or a final stop."""
    groups: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        groups.setdefault(loose(normalize("NFKC", text)).rstrip("."), []).append(text)
    return [group for key, group in groups.items() if len(group) > 1 and len(key) > 1]


def called(pattern: re.Pattern[str], columns: list[LogColumn], topic: str = "") -> list[LogColumn]:
    return [each for each in columns if fits(pattern, each.name.removeprefix(f"{topic}."))]
