"""The names, units and ranges of everything that the pilot sees and does."""

from dataclasses import replace

from knomic.interfaces.domain import Signal, Value, Values

CHANNELS = tuple(range(1, 10))
STATIONS = (1, 2, 3, 4)
CALLSIGNS = ("cobra", "eagle", "hawk", "raven", "viper", "wolf")


def _direction(name: str, choices: tuple[Value, ...] = ()) -> Signal:
    return Signal(name, "deg", 0, 360, cyclic=True, choices=choices)


def _symbol(name: str, *choices: Value) -> Signal:
    return Signal(name, choices=choices)


def _steps(low: int, high: int, step: int) -> tuple[float, ...]:
    return tuple(float(each) for each in range(low, high + 1, step))


# A parameter with a range is drawn evenly from it, and one with choices from those.
PARAMS = (
    _symbol("callsign", *CALLSIGNS),
    _symbol("datalink-channel", *CHANNELS),
    Signal("squawk", None, 1000, 7000),
    Signal("altimeter-setting", "hPa", 990, 1035),
    Signal("bingo-fuel", "lb", 1000, 2000),
    Signal("ceiling", "ft", 30000, 40000),
    _direction("runway-heading"),
    Signal("safe-altitude", "ft", 2000, 4000),
    Signal("patrol-altitude", "ft", 8000, 16000),
    Signal("patrol-speed", "kt", 310, 370),
    _direction("station-bearing"),
    Signal("station-range", "nm", 12, 20),
    Signal("waypoint-radius", "nm", 1, 2),
    _direction("racetrack-heading"),
    Signal("racetrack-length", "nm", 7, 13),
    Signal("commit-range", "nm", 36, 44),
    Signal("launch-range", "nm", 21, 27),
    Signal("attack-speed", "kt", 440, 500),
)

SENSORS = (
    Signal("mission-time", "s", 0, 3000),
    Signal("position.east", "nm", -120, 120),
    Signal("position.north", "nm", -120, 120),
    Signal("altitude", "ft", 0, 45000),
    _direction("heading"),
    _direction("track"),
    Signal("speed", "kt", 0, 700),
    Signal("ground-speed", "kt", 0, 750),
    Signal("indicated-speed", "kt", 0, 700),
    Signal("mach", None, 0, 1.3),
    Signal("climb-rate", "ft/s", -300, 300),
    Signal("pitch", "deg", -90, 90),
    Signal("roll", "deg", -180, 180),
    Signal("turn-rate", "deg/s", -30, 30),
    Signal("g-load", "g", -4, 10),
    Signal("angle-of-attack", "deg", -30, 40),
    _symbol("on-ground", False, True),
    _direction("autopilot.heading"),
    Signal("autopilot.altitude", "ft", 0, 40000),
    Signal("autopilot.speed", "kt", 0, 600),
    _direction("wind.direction"),
    Signal("wind.speed", "kt", 0, 50),
    Signal("air.temperature", "degC", -80, 20),
    Signal("air.pressure", "hPa", 100, 1040),
    _symbol("engine.status", "off", "starting", "running"),
    Signal("engine.rpm", "%", 0, 100),
    Signal("engine.throttle", None, 0, 1),
    Signal("engine.temperature", "degC", 0, 950),
    Signal("engine.oil-pressure", "psi", 0, 65),
    Signal("engine.vibration", "mm/s", 0, 10),
    Signal("fuel.quantity", "lb", 0, 7000),
    Signal("fuel.flow", "lb/h", 0, 8000),
    _symbol("avionics.status", "off", "starting", "ready"),
    _symbol("datalink.status", "off", "joining", "joined"),
    Signal("datalink.signal", "dB", -100, -40),
    _symbol("tower.clearance", "hold", "start"),
    _symbol("gear", "down", "up"),
    _symbol("flaps", "up", "down"),
    _symbol("brakes", "on", "off"),
    Signal("bus-voltage", "V", 23, 29),
    Signal("hydraulic-pressure", "psi", 0, 3100),
    Signal("cabin-altitude", "ft", 0, 18000),
    Signal("satellites", None, 6, 11),
    Signal("waypoint.range", "nm", 0, 101),
    _direction("waypoint.bearing"),
    Signal("waypoint.off-nose", "deg", 0, 180),
    Signal("base.range", "nm", 0, 121),
    _direction("base.bearing"),
    _symbol("radar.mode", "standby", "search", "track"),
    _symbol("radar.locked", False, True),
    Signal("radar.antenna", "deg", -180, 180),
    Signal("contact.range", "nm", 0, 50),
    _direction("contact.bearing"),
    Signal("contact.off-nose", "deg", 0, 180),
    Signal("contact.elevation", "deg", -90, 90),
    Signal("contact.altitude", "ft", 0, 21000),
    Signal("contact.speed", "kt", 0, 400),
    _direction("contact.heading"),
    Signal("contact.aspect", "deg", 0, 180),
    Signal("contact.closure", "kt", -1150, 1150),
    _symbol("contact.iff", "unknown", "pending", "hostile"),
    _symbol("weapon.master-arm", "safe", "armed"),
    _symbol("weapon.status", "none", "warming", "ready"),
    Signal("weapon.missiles", None, 0, 4),
    _symbol("weapon.next-station", *STATIONS),
    Signal("weapon.chaff", None, 0, 30),
    Signal("missile.range", "nm", 0, 30),
    Signal("missile.time-to-go", "s", 0, 60),
    _symbol("threat.warning", "clear", "missile"),
)

ACTIONS = (
    _symbol("set-avionics", "on"),
    Signal("check-in.channel", None, 1, 9, choices=CHANNELS),
    _symbol("check-in.state", "ready", "unready"),
    _symbol("start-engine", False, True),
    _symbol("set-flaps", "up", "down"),
    _symbol("set-brakes", "on", "off"),
    _symbol("set-gear", "up", "down"),
    _direction("set-heading", _steps(0, 345, 15)),
    Signal("set-altitude", "ft", 0, 40000, choices=_steps(2000, 21000, 1000)),
    Signal("set-speed", "kt", 0, 600, choices=_steps(250, 500, 25)),
    Signal("nudge.heading", "deg", -180, 180, choices=(-10.0, 10.0)),
    Signal("nudge.altitude", "ft", -5000, 5000, choices=(-500.0, 500.0)),
    Signal("nudge.speed", "kt", -100, 100, choices=(-25.0, 25.0)),
    _symbol("set-radar", "standby", "search", "track"),
    _symbol("interrogate", False, True),
    _symbol("set-master-arm", "safe", "armed"),
    Signal("select-station", None, 1, 4, choices=STATIONS),
    _symbol("fire", False, True),
    _symbol("guide-missile", False, True),
    _symbol("drop-chaff", False, True),
    _symbol("report", "splash"),
)

# With several contacts, they are a list, and the radar and the weapons work on the one that is designated.
_ECHO = [
    replace(each, name=each.name.removeprefix("contact."))
    for each in SENSORS
    if each.name.startswith("contact.")
]
RAID_SENSORS = (
    *(each for each in SENSORS if not each.name.startswith("contact.")),
    Signal("radar.designated", None, 1, 99),
    Signal(
        "contact",
        fields=(Signal("id", None, 1, 99), *_ECHO[:-1], _symbol("iff", *_ECHO[-1].choices, "friend")),
    ),
)
RAID_ACTIONS = (*ACTIONS, Signal("designate", None, 1, 99))

KEYS: dict[str, Values] = {
    "p": {"set-avionics": "on"},
    **{str(channel): {"check-in.channel": channel, "check-in.state": "ready"} for channel in CHANNELS},
    "e": {"start-engine": True, "set-flaps": "down"},
    "b": {"set-brakes": "off", "set-speed": 250.0, "set-altitude": 8000.0},
    "g": {"set-gear": "up", "set-flaps": "up"},
    "left": {"nudge.heading": -10.0},
    "right": {"nudge.heading": 10.0},
    "up": {"nudge.altitude": 500.0},
    "down": {"nudge.altitude": -500.0},
    "w": {"nudge.speed": 25.0},
    "s": {"nudge.speed": -25.0},
    "r": {"set-radar": "search"},
    "i": {"interrogate": True},
    **{
        key: {"set-master-arm": "armed", "select-station": n} for key, n in zip("zxcv", STATIONS, strict=True)
    },
    "l": {"set-radar": "track"},
    "f": {"fire": True},
    "m": {"guide-missile": True, "drop-chaff": True},
    "k": {"set-master-arm": "safe", "report": "splash"},
}
