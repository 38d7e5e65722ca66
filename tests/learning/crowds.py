"""Scripted experts that each use one way of going by objects, in a crowd that moves whatever they do."""

import math
import random

import pyarrow as pa

from benchmarks.harness import clip
from knomic import read_traces

UNITS = {
    **dict.fromkeys(["thing.x", "thing.y", "own_x", "own_y", "reach"], "m"),
    **dict.fromkeys(["thing.hp", "thing.full_hp"], "hp"),
    **dict.fromkeys(["thing.load", "limit", "bay.room"], "kg"),
    **dict.fromkeys(["thing.speed", "speed"], "m/s"),
    "course": "deg",
}
LEVELS = ("high", "middle", "low")


def scenes(seed, most, steps):
    rng, things, names = random.Random(seed), [], iter(random.Random(seed).sample(range(1, 999), 500))
    params = {"reach": rng.randint(25, 45), "limit": rng.randint(10, 20) * most, "quorum": rng.randint(2, 3)}
    own, noise = {"own_x": rng.uniform(-20, 20), "own_y": rng.uniform(-20, 20), "speed": 20.0, "lane": 1}, 0.0
    for step in range(steps):
        things = [each for each in things if rng.random() > 0.05]
        while len(things) < most and rng.random() < (0.22 * most / 5 if step else 0.9):
            full = rng.randrange(60, 200, 10)
            things.append(
                {"id": next(names), "x": rng.uniform(-60, 60), "y": rng.uniform(-60, 60), "full_hp": full}
                | {"hp": rng.uniform(0.2, 1) * full, "load": rng.randint(5, 45), "lane": rng.randrange(3)}
                | {"kind": rng.choice(["foe", "foe", "ally", "ally", "rock"]), "level": rng.choice(LEVELS)}
                | {"ready": rng.random() < 0.7, "speed": rng.uniform(14, 26)}
            )
        for each in things:
            each["x"] += 0.4 * (each["speed"] - own["speed"])
            each["hp"] = max(1, each["hp"] - 0.5)
            each["ready"] ^= rng.random() < 0.03
        own["own_x"] += 2 * math.cos(step / 15 + seed)
        own["own_y"] += 2 * math.sin(step / 11 + seed)
        own["speed"] = 20 + 3 * math.sin(step / 9 + seed)
        own["lane"] = rng.randrange(3) if rng.random() < 0.04 else own["lane"]
        noise = 0.97 * noise + rng.gauss(0, 0.24)
        listed = [rounded(each) for each in rng.sample(things, len(things))]
        yield {"thing": listed, **rounded(own), "wind": round(10 + noise, 2)}, params


def rounded(values):
    return {name: round(each, 1) if isinstance(each, float) else each for name, each in values.items()}


def played(expert, seed, most=5, steps=150):
    """Each step's sensors, parameters, operator and commands."""
    memory = {"mode": "", "id": None}
    for sensors, params in scenes(seed, most, steps):
        shown = [{name: each[name] for name in expert.fields} for each in sensors["thing"]]
        yield sensors | {"thing": shown}, params, *expert(sensors | params, sensors["thing"], memory)


def demonstrations(expert, seeds=range(4), **options):
    tables = []
    for seed in seeds:
        rows = [
            {"operator": operator}
            | {
                f"{role}.{k}": v
                for role, own in zip(("sensor", "param", "action"), values, strict=True)
                for k, v in own.items()
            }
            for *values, operator in ((s, p, a, o) for s, p, o, a in played(expert, seed, **options))
        ]
        tables.append(pa.Table.from_pylist(rows))
    known = {*tables[0].column_names, *(f"sensor.thing.{name}" for name in expert.fields)}
    return read_traces(
        tables,
        units={
            k: v
            for k, v in UNITS.items()
            if {f"{role}.{k}" for role in ("sensor", "param", "action")} & known
        },
    )


def agreement(expert, agent, seeds=range(100, 103), most=10):
    """The share of steps, in larger crowds, on which the agent gives the expert's commands."""
    same = []
    for seed in seeds:
        agent.reset()
        for time, (sensors, params, _, wanted) in enumerate(played(expert, seed, most)):
            sent = agent.step(sensors | params, time)
            same.append(all(_near(sent.get(name), value) for name, value in wanted.items()))
    return sum(same) / len(same)


def _near(sent, wanted):
    return abs(sent - wanted) < 0.11 if isinstance(wanted, float) and sent is not None else sent == wanted


EXPERTS = {}


def sees(fields):
    def register(expert):
        expert.fields = fields.split()
        EXPERTS[expert.__name__] = expert
        return expert

    return register


def distance(s, thing):
    return math.hypot(thing["x"] - s["own_x"], thing["y"] - s["own_y"])


def find(things, memory):
    return next((each for each in things if each["id"] == memory["id"]), None)


@sees("x y kind load")
def nearest_with_no_id(s, things, memory):
    foe = min((e for e in things if e["kind"] == "foe"), key=lambda e: distance(s, e), default=None)
    return ("chase", {"go_x": foe["x"], "go_y": foe["y"]}) if foe else ("wait", {"go_x": 0.0, "go_y": 0.0})


@sees("id load ready hp")
def kept_while_ready(s, things, memory):
    ready = [e for e in things if e["ready"]]
    job = find(ready, memory) or max(ready, key=lambda e: (e["load"], -e["id"]), default=None)
    memory["id"] = job and job["id"]
    return ("work", {"job": job["id"]}) if job else ("wait", {"job": 0})


@sees("id hp kind load")
def two_picks_at_once(s, things, memory):
    foe = max((e for e in things if e["kind"] == "foe"), key=lambda e: e["hp"], default={"id": None})
    ally = min((e for e in things if e["kind"] == "ally"), key=lambda e: e["hp"], default={"id": None})
    return None, {"strike": foe["id"], "shield": ally["id"]}


@sees("id level hp load")
def ordered_texts(s, things, memory):
    first = min(things, key=lambda e: (LEVELS.index(e["level"]), -e["hp"]), default={"id": None})
    return None, {"serve": first["id"]}


@sees("id hp load speed")
def weighted_score(s, things, memory):
    return None, {"serve": max(things, key=lambda e: e["hp"] - 3 * e["load"], default={"id": None})["id"]}


@sees("x lane speed")
def following(s, things, memory):
    lead = min(
        (e for e in things if e["lane"] == s["lane"] and e["x"] > 0), key=lambda e: e["x"], default=None
    )
    if lead is None:
        return "cruise", {"push": 0.5 * (25 - s["speed"])}
    return "follow", {"push": clip(0.1 * (lead["x"] - 30) + 0.5 * (lead["speed"] - s["speed"]), -4.0, 3.0)}


@sees("x lane speed")
def gap_beside(s, things, memory):
    blocked = any(e["lane"] == s["lane"] + 1 and -20 < e["x"] < 40 for e in things)
    return None, {"signal": not blocked}


@sees("x y kind")
def kind_of_the_nearest(s, things, memory):
    near = min(things, key=lambda e: distance(s, e), default={"kind": ""})
    return None, {"flee": near["kind"] == "foe"}


@sees("load ready hp")
def sum_and_mean(s, things, memory):
    heavy = sum(e["load"] for e in things if e["ready"]) > s["limit"]
    mean = sum(e["hp"] for e in things) / len(things) if things else None
    return "shed" if heavy else "run", {"shed": heavy, "level": mean and 0.5 * mean + 10}


@sees("hp kind load")
def quorum(s, things, memory):
    return None, {"alarm": sum(e["hp"] < 80 for e in things) >= s["quorum"]}


@sees("y load ready")
def held_with_no_id(s, things, memory):
    if memory["mode"] == "fetch" and not any(e["y"] == memory["id"] for e in things):
        memory |= {"mode": "rest", "left": 3}
    elif memory["mode"] == "rest" and memory["left"]:
        memory["left"] -= 1
    elif memory["mode"] != "fetch":
        job = min((e for e in things if e["ready"]), key=lambda e: abs(e["y"] - s["own_y"]), default=None)
        memory |= {"mode": "fetch" if job else "wait", "id": job and job["y"]}
    return memory["mode"], {"go": memory["id"] if memory["mode"] == "fetch" else None}


@sees("id x load ready")
def either_reason(s, things, memory):
    due = [e for e in things if not e["ready"] or e["x"] > s["reach"]]
    return None, {"serve": max(due, key=lambda e: (e["load"], -e["id"]), default={"id": None})["id"]}


def bearing(s, x, y):
    return math.degrees(math.atan2(y - s["own_y"], x - s["own_x"]))


@sees("x y kind")
def steering(s, things, memory):
    foe = min((e for e in things if e["kind"] == "foe"), key=lambda e: distance(s, e), default=None)
    turn = clip(0.2 * bearing(s, foe["x"], foe["y"]), -30.0, 30.0) if foe else 0.0
    return "chase" if foe else "wait", {"turn": turn}


@sees("id hp full_hp ready")
def worst_gap(s, things, memory):
    return None, {"heat": 20 + 0.5 * max((e["full_hp"] - e["hp"] for e in things if e["ready"]), default=0.0)}


@sees("x y load")
def towards_the_middle(s, things, memory):
    middle = [sum(e[axis] for e in things) / len(things) for axis in "xy"] if things else None
    return None, {"course": middle and bearing(s, *middle)}
