"""Plant changes at random in the hand-coded agents, and count those that `knomic diff` names rightly.

    python -m benchmarks.planted_changes

The right operators are found from the text alone: those whose own rules were changed, or test a changed flag.
A learned agent differs already, so against it a change counts if it alters what is said of one of them.
"""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

import knomic
from benchmarks.tables import markdown
from knomic.soar.parsing.reading import read_rules

AGENTS = Path(__file__).parents[1] / "agents"
DEMONSTRATIONS = {
    "air-combat": 4,
    "air-combat-raid": 4,
    "doom": 4,
    "evasion": 40,
    "navigation": 40,
    "nomad": 20,
}
DOMAINS = {"air-combat-raid": ("air-combat", {"contacts": 6})}
"""With its settings, where an agent's name is not that of its domain."""

_NUMBER = r"-?\d+(?:\.\d+)?"
_RELATION = r"(?<=[\s{])(?:<=|>=|<|>)(?= [<\d-])"
_NO_INPUT = r"io\b|input-link|output-link|clock|top-state|timer|contact <"
_INPUT = rf"(?:(?<=\^)|(?<=input-link\.))(?!{_NO_INPUT})[a-z][\w.-]*"
_TESTED_INPUT = rf"{_INPUT}(?= (?:<=|>=|<|>) | \{{[<>]| <(?:limit|value|bearing|right|channel)>)"
_SENT = r"(?<=\.value )(?!<)[\w.-]+|(?<=<bearing> )\d+"

Rules = dict[str, str]
"""The text of each rule, by its name."""


class Change(NamedTuple):
    rules: Rules
    operators: set[str]  # under which it may be named


def read(agent: str) -> Rules:
    rules = read_rules(AGENTS / f"{agent}.soar").rules
    return {rule.name: rule.source.body.removeprefix(rule.name) for rule in rules}


def write(path: Path, rules: Rules) -> Path:
    path.write_text("".join(f"sp {{{name}{body}}}\n" for name, body in rules.items()))
    return path


def bound(rules: Rules, rng: random.Random) -> Change:
    pattern = rf"(?:(?<=[<>] )|(?<=[<>]= )|(?<=<now> ))(?<!\w> ){_NUMBER}|(?<=<now> )\d+"
    return _edit(rules, rng, pattern, lambda old: _other_number(old, rng))


def relation(rules: Rules, rng: random.Random) -> Change:
    return _edit(
        rules, rng, _RELATION, lambda old: rng.choice([e for e in ("<", "<=", ">", ">=") if e != old])
    )


def other_input(rules: Rules, rng: random.Random) -> Change:
    names = sorted({name for body in rules.values() for name in re.findall(_TESTED_INPUT, body)})
    return _edit(rules, rng, _TESTED_INPUT, lambda old: rng.choice([each for each in names if each != old]))


def value(rules: Rules, rng: random.Random) -> Change:
    def other(old: str) -> str:
        return (
            _other_number(old, rng)
            if re.fullmatch(_NUMBER, old)
            else {"true": "false"}.get(old, f"not-{old}")
        )

    return _edit(rules, rng, _SENT, other)


def order(rules: Rules, rng: random.Random) -> Change:
    """Two operators of one level change places in its selection rules."""
    levels: dict[str, list[str]] = {}
    for name in (name for name in rules if name.endswith("*select")):
        levels.setdefault(re.findall(r"\^name (\S+)", rules[name])[0], []).append(name)
    level = rng.choice([each for each in levels.values() if len(each) > 1])
    one, other = (name.partition("*")[0] for name in rng.sample(level, 2))
    either = rf"(?:(?<=achieved )|(?<=<o> \^name ))({one}|{other})(?![\w-])"
    swapped = {
        name: re.sub(either, lambda found: other if found[0] == one else one, rules[name]) for name in level
    }
    return Change(rules | swapped, {one, other})


def renaming(rules: Rules, rng: random.Random) -> Rules:
    """Of every rule, variable and flag."""
    mark = f"-{rng.randrange(1000)}"
    bodies = (
        re.sub(r"<[a-z-]+(?=>)|\^flag [\w-]+|\.flag [\w-]+", rf"\g<0>{mark}", body) for body in rules.values()
    )
    return {f"rule{mark}-{number}": body for number, body in enumerate(bodies)}


def reordering(rules: Rules, rng: random.Random) -> Rules:
    return dict(rng.sample(list(rules.items()), len(rules)))


def flag_in_place(rules: Rules, rng: random.Random) -> Rules:
    """One test of a flag that one rule sets gives way to that rule's conditions."""
    setters = Counter(flag for body in rules.values() if (flag := _flag_of(body)))
    tests = [
        (name, found)
        for name, body in rules.items()
        for found in re.finditer(r"(-?)\^flag ([\w-]+)", body.partition("-->")[0])
        if setters[found[2]] == 1
    ]
    name, test = rng.choice(tests)
    body, top = rules[name], "<top>" if "<top>" in rules[name] else "<s>"
    definition = next(each for each in rules.values() if _flag_of(each) == test[2]).partition("-->")[0]
    definition = re.sub(r"<([a-z-]+)>", r"<its-\1>", definition).replace("state <its-s>", top)
    body = body[: test.start()] + "^superstate nil" + body[test.end() :]
    return rules | {name: body.replace("-->", (f"-{{{definition}}}" if test[1] else definition) + "\n-->")}


CHANGES = {"bound": bound, "relation": relation, "input": other_input, "value": value, "order": order}
HARMLESS = {"renaming": renaming, "reordering": reordering, "flag in place": flag_in_place}


def _edit(rules: Rules, rng: random.Random, pattern: str, change: Callable[[str], str]) -> Change:
    name, found = rng.choice(
        [(name, each) for name, body in rules.items() for each in re.finditer(pattern, body)]
    )
    body = rules[name]
    flag = _flag_of(body)
    users = (
        [each for each, text in rules.items() if re.search(rf"flag {flag}(?![\w-])", text)]
        if flag
        else [name]
    )
    edited = body[: found.start()] + change(found[0]) + body[found.end() :]
    return Change(rules | {name: edited}, {each.partition("*")[0] for each in users} - {"elaborate"})


def _flag_of(body: str) -> str | None:
    return next(iter(re.findall(r"\^flag ([\w-]+)", body.partition("-->")[2])), None)


def _other_number(old: str, rng: random.Random) -> str:
    step = rng.choice((-1, 1)) * max(1, round(abs(float(old)) * rng.uniform(0.1, 0.5)))
    return str(float(old) + step if "." in old else int(old) + step)


def trials(
    agent: str, against: Path, count: int, seed: int, folder: Path
) -> Iterator[tuple[str, bool, bool]]:
    """Each trial's kind, whether the report was right, and whether it spoke of no other operator."""

    def report(rules: Rules) -> set[tuple[str | None, str, str]]:
        found = knomic.diff(against, write(folder / "changed.soar", rules)).differences
        return {(each.operator, each.heading, each.second) for each in found}

    rules, rng = read(agent), random.Random(f"{agent} {seed}")
    before = report(rules)
    for _ in range(count):
        for kind, plant in CHANGES.items():
            change = plant(rules, rng)
            named = {operator for operator, *_ in report(change.rules) ^ before}
            yield kind, bool(named & change.operators), named <= change.operators
        for kind, rewrite in HARMLESS.items():
            added = {each[:2] for each in report(rewrite(rules, rng))} - {each[:2] for each in before}
            yield kind, not added, not added


def learned(agent: str, folder: Path) -> Path:
    domain, settings = DOMAINS.get(agent, (agent, None))
    knomic.record(domain, None, folder / agent, range(DEMONSTRATIONS[agent]), settings=settings)
    knomic.learn(folder / agent).save(folder / f"{agent}.soar")
    return folder / f"{agent}.soar"


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.argument("agents", nargs=-1, type=click.Choice(list(DEMONSTRATIONS)))
@click.option("--count", default=20, help="Changes of each kind in each agent.")
@click.option("--seed", default=0)
def main(agents: tuple[str, ...], count: int, seed: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for agent in agents or DEMONSTRATIONS:
            for title, against in (
                ("itself", AGENTS / f"{agent}.soar"),
                ("learned", learned(agent, Path(scratch))),
            ):
                results = list(trials(agent, against, count, seed, Path(scratch)))
                right = Counter(kind for kind, named, _ in results if named)
                alone = sum(only for kind, named, only in results if named and kind in CHANGES)
                total = sum(right[kind] for kind in CHANGES)
                shares = (f"{each / (count * len(CHANGES)):.0%}" for each in (total, alone))
                quiet = f"{sum(right[kind] for kind in HARMLESS)} of {count * len(HARMLESS)}"
                rows.append([agent, title, *(str(right[kind]) for kind in CHANGES), *shares, quiet])
    click.echo(
        markdown(["agent", "against", *CHANGES, "named", "and no other", "harmless, and nothing added"], rows)
    )


if __name__ == "__main__":
    main()
