"""Random programs that use every construct, and random inputs for them."""

import random

from knomic.interfaces.columns import Column
from knomic.program import memory as mem
from knomic.program import objects as o
from knomic.program import statements as s
from knomic.program import terms as t

ODD = ['a "b"', "é|\\", "*/ ??/", "x\ny", "5", "true", "s1", "#}", "if"]
TEXTS = ["red", "green", "on", *ODD[:3]]
INPUTS = {
    "float": ["x", "y.z", "y", "time", ODD[0]],
    "int": ["n", "big"],
    "bool": ["flag", ODD[1]],
    "text": ["colour", "default"],
}
FIELDS = {"float": ["range", "x"], "int": ["id", "rank"], "bool": ["seen"], "text": ["side"]}
ACTIONS = {"power": "float", "gear": "int", "fire": "bool", "mode": "text", "move.speed": "float"}
ACTIONS |= {"move.way.name": "text", ODD[2]: "bool"}
NAMES = ["heat", "soak", "cool", "top", "stop", "int", *ODD]
BIG = 1_700_000_000_000_000_000


def random_program(seed):
    return _Author(random.Random(seed)).program()


def random_inputs(seed, steps):
    """Pairs of inputs and a time. Values often repeat, tie and go absent."""
    rng, time, values = random.Random(seed), 0.0, {}

    def value(kind, name):
        if rng.random() < 0.1:
            return None
        if kind == "float":
            return rng.choice(
                [rng.randint(-3, 3), rng.randint(-8, 8) / 4, rng.uniform(-400, 400), rng.uniform(-3, 3)]
            )
        options = {"int": range(-3, 4), "bool": (True, False), "text": TEXTS}[kind]
        return rng.choice(options) + BIG if name == "big" else rng.choice(options)

    for _ in range(steps):
        values = {
            name: values[name] if values and rng.random() < 0.5 else value(kind, name)
            for kind, names in INPUTS.items()
            for name in names
        }
        things = [
            {name: value(kind, name) for kind, names in FIELDS.items() for name in names}
            for _ in range(rng.randint(0, 4))
        ]
        for thing in things:  # quarters add up exactly, in any order
            thing["range"], thing["x"] = (
                None if rng.random() < 0.1 else rng.randint(-8, 8) / 4 for _ in "rx"
            )
        yield {**values, "thing": things}, time
        time += rng.choice([0.0, 0.1, 0.5, 1.0, 1.0])


class _Author:
    def __init__(self, rng):
        self.rng, self.lets, self.picks = rng, {kind: [] for kind in INPUTS}, []
        self.paths = [()]
        for _ in range(rng.choice([0, 1, *[2, 3, 4] * 4])):  # families of siblings
            parent = rng.choice([path for path in self.paths if len(path) < 4 and s.IDLE not in path])
            names = rng.sample(NAMES, rng.choice([2, 3, *[1, 2] * bool(parent)]))
            names += [s.IDLE] * (bool(parent) and rng.random() < 0.15)
            self.paths = sorted({*self.paths, *((*parent, name) for name in names)})

    def program(self):
        lets = [self.let(f"name-{letter}") for letter in "abcd"[: self.rng.randint(0, 4)]]
        operators = [
            s.Operator(path, (*(() if path else lets), *self.statements(path))) for path in self.paths
        ]
        columns = [
            *(Column("sensor", name, kind) for kind, names in INPUTS.items() for name in names),
            Column("sensor", "thing", "objects"),
            *(
                Column("sensor", f"thing.{name}", kind, "m")
                for kind, names in FIELDS.items()
                for name in names
            ),
            *(Column("action", name, kind) for name, kind in ACTIONS.items()),
        ]
        declared = (
            s.Declaration(each, tuple(TEXTS[1:]) * (each.name == "colour"), each.name in ("x", "flag"))
            for each in columns
        )
        return s.Program(tuple(operators), tuple(declared))

    def let(self, name):
        if self.rng.random() < 0.3:
            keys = self.some(
                lambda: o.Key(self.rng.choice(["least", "most"]), self.field("float", "int", "bool")), 0, 2
            )
            when = self.rng.choice([t.FALSE, self.term("bool", 1)])
            pick = o.Pick("thing", keys, self.where(), when, self.rng.choice([t.FALSE, self.where()]))
            self.picks.append(name)
            return s.Let(name, pick)
        kind = self.rng.choice(list(INPUTS))
        let = s.Let(name, self.term(kind, 2))
        self.lets[kind].append(name)
        return let

    def statements(self, path):
        rng, below = self.rng, [each for each in self.paths if each[: len(path)] == path and each != path]
        children = [each for each in below if each[:-1] == path]
        if children:
            yield from self.some(lambda: self.selection(children), 0, 2)
            yield from self.some(lambda: s.Start(self.targets(children, below), self.cue()), -1, 2)
            if not path or rng.random() < 0.85:
                yield s.Start(self.targets(children, below))
        if path:
            yield from self.some(lambda: self.ending(path, self.cue()), -1, 1)
        if path and (
            not children or rng.random() < 0.9
        ):  # a parent ends less often, so that its children get their turns
            usual = t.And((self.flicker(), self.flicker())) if children else self.flicker()
            yield self.ending(path, t.TRUE if rng.random() < 0.05 else usual)
        yield from self.some(self.command, 0, 4)
        yield from self.some(self.veto, -3, 1)

    def selection(self, children):
        when = t.And((self.flicker(), self.cue()))
        return s.Selection(self.rng.choice(children), when, self.rng.choice([t.FALSE, self.flicker()]))

    def ending(self, path, when):
        siblings = [each for each in self.paths[1:] if each[:-1] == path[:-1] and each != path] or [path]
        others = [each for each in self.paths if not s.within(path, each) and not s.within(each, path)]
        thens = self.some(lambda: s.Then(self.targets(siblings, self.paths[1:]), self.cue()), -1, 2)
        otherwise = [s.Then(self.targets(siblings, others))] * (self.rng.random() < 0.85)
        return s.Ending(when, (*thens, *otherwise))

    def targets(self, near, anywhere):
        """Several are to be resumed."""
        paths = near if self.rng.random() < 0.6 else anywhere
        return tuple(self.rng.sample(paths, min(len(paths), self.rng.choice([1, 1, 3]))))

    def cue(self):
        plain, wild = self.flicker(), self.when()
        return self.rng.choice([plain, plain, wild, t.And((plain, wild)), t.Or((plain, wild))])

    def flicker(self):
        """A condition that comes and goes, as few wholly random ones do."""
        rng = self.rng
        if rng.random() < 0.3:
            return t.Compare(t.Input(rng.choice(INPUTS["bool"])), "=", t.Const(rng.random() < 0.5))
        number = t.Input(rng.choice([*INPUTS["float"], "n"]))
        return t.Compare(number, rng.choice(["<", "<=", ">", ">="]), t.Const(rng.choice([-1, 0, 1])))

    def command(self):
        rng = self.rng
        action, override = rng.choice(list(ACTIONS)), rng.random() < 0.1
        kind = rng.choice(["int", "float"]) if action == "gear" else ACTIONS[action]
        value = t.NOTHING if rng.random() < 0.05 else self.term(kind, rng.randint(0, 2))
        if action == "gear" and kind == "float":
            value = t.call("clip", value, t.Const(-1000), t.Const(1000))
        timing = s.Timing.EVERY_STEP if override or rng.random() < 0.5 else rng.choice(list(s.Timing))
        return s.Command(action, value, self.maybe(t.TRUE), timing, override, advice=rng.random() < 0.1)

    def veto(self):
        action = self.rng.choice(list(ACTIONS))
        if self.rng.random() < 0.3:
            return s.Veto(action, when=self.when())
        return s.Veto(action, self.relation(ACTIONS[action]), self.term(ACTIONS[action], 0), self.when())

    def some(self, make, least, most):
        return tuple(make() for _ in range(self.rng.randint(least, most)))

    def when(self):
        return self.term("bool", self.rng.randint(1, 2))

    def maybe(self, usual):
        return self.when() if self.rng.random() < 0.5 else usual

    def relation(self, kind):
        return self.rng.choice(["=", "!=", *["<", "<=", ">", ">="] * (kind in ("int", "float"))])

    def field(self, *kinds):
        return o.Field(self.rng.choice(FIELDS[self.rng.choice(kinds)]))

    def where(self):
        kind = self.rng.choice(list(FIELDS))
        test = t.Compare(self.field(kind), self.relation(kind), self.leaf(kind))
        return self.rng.choice([t.TRUE, test, t.Or((test, t.Not(self.field("bool")))), t.Not(test)])

    def leaf(self, kind):
        rng = self.rng
        constants = {"float": [0.5, -1.25, 2, 100], "int": [0, 1, -2], "bool": [True, False], "text": TEXTS}
        options = [t.Const(rng.choice(constants[kind])), *[t.Input(rng.choice(INPUTS[kind]))] * 3]
        options += [t.Named(name) for name in self.lets[kind]]
        options += [o.Member(pick, rng.choice(FIELDS[kind])) for pick in self.picks]
        chosen = rng.choice(options)
        if chosen == t.Input("big"):  # two such would not fit in 64 bits
            return t.call("-", chosen, t.Const(BIG))
        return chosen

    def term(self, kind, depth):
        if not depth:
            return self.leaf(kind)
        rng, operator = self.rng, lambda: self.rng.choice(self.paths)

        def of(other=kind):
            return self.term(other, rng.randint(0, depth - 1))

        def number():
            return of(rng.choice(["float", "int"]))

        def compare():
            other = rng.choice(["float", "float", "int", "text", "bool"])
            return t.Compare(of(other), self.relation(other), of(other))

        general = [
            lambda: t.Cases(
                (
                    *self.some(lambda: t.Case(of("bool"), of()), 1, 2),
                    *[t.Case(t.TRUE, of())] * rng.randint(0, 1),
                )
            ),
            lambda: t.Table(
                self.leaf("text"),
                tuple((t.Const(e), of()) for e in rng.sample(TEXTS, 2)),
                rng.choice([t.NOTHING, of()]),
            ),
            lambda: t.Previous(of()),
            lambda: rng.choice([mem.AtStart, mem.AtEnd])(of(), operator()),
            lambda: t.LastSent(rng.choice([name for name, each in ACTIONS.items() if each == kind])),
            lambda: t.Register(
                of(), t.either(of("bool"), of(), t.Itself()), rng.choice([t.FALSE, of("bool")])
            ),
        ]
        whole = [
            lambda: t.call(rng.choice(["+", "-", "min", "max"]), of(), of()),
            lambda: t.call(rng.choice(["-", "abs"]), of()),
            lambda: t.call("clip", of(), of(), of()),
            lambda: t.call("*", t.Const(rng.choice([3, -2])), of()),
            lambda: rng.choice([mem.Highest, mem.Lowest])(
                of(), **{rng.choice(["since", "operator"]): operator()}
            ),
            lambda: mem.Change(of()),
            lambda: t.Register(of(), t.call("+", t.Itself(), of()), of("bool")),
            lambda: mem.Runs(operator(), operator()),
            lambda: mem.Onsets(of("bool"), operator()),
            lambda: o.Count("thing", self.where()),
        ]
        own = {
            "text": [],
            "int": whole,
            "float": [
                *whole,
                *[lambda: t.call(rng.choice(["*", "atan2"]), number(), number())] * 2,
                lambda: t.call("/", number(), t.call("+", number(), t.Input("n"))),
                lambda: t.call("sqrt", t.call("+", number(), t.Input("x"))),
                lambda: t.call(rng.choice(["round", "floor", "wrap", "sin", "cos"]), number()),
                lambda: t.call("round", number(), t.Const(rng.choice([0.1, 0.25, 5]))),
                lambda: t.call("wrap", number(), t.Const(0), t.Const(360)),
                lambda: rng.choice([mem.Elapsed, mem.SinceStart, mem.SinceEnd])(operator()),
                lambda: rng.choice(
                    [mem.TimeSpent(operator(), operator()), mem.TimeWith(of("bool"), operator())]
                ),
                lambda: rng.choice([mem.Integral(number(), operator()), mem.Rate(number()), t.Clock()]),
                lambda: rng.choice([t.SinceSent, mem.SinceChange])(rng.choice(list(ACTIONS))),
                lambda: rng.choice([o.Total, o.Mean, o.Least, o.Most])(
                    "thing", self.field("float", "int"), self.where()
                ),
            ],
            "bool": [
                *[compare] * 8,
                lambda: t.Present(rng.choice([of(rng.choice(list(INPUTS))), *map(t.Named, self.picks)])),
                lambda: t.Not(of()),
                *[lambda: rng.choice([t.And, t.Or])(self.some(of, 2, 3))] * 3,
                lambda: rng.choice([t.Running, t.Starts, t.Ends, t.Finishes, mem.HasRun])(operator()),
                lambda: mem.Latest(operator(), tuple(rng.sample(self.paths, min(2, len(self.paths))))),
                lambda: mem.Latch(of(), of()),
                lambda: mem.Tick(t.Const(rng.choice([0.5, 2])), operator()),
                lambda: mem.Held(of(), t.Const(rng.choice([0.5, 2]))),
                lambda: rng.choice([o.Some, o.NoneOf, o.Every])("thing", self.where()),
            ],
        }
        return rng.choice([*general, *own[kind], *own[kind]])()
