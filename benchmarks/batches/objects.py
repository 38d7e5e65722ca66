"""Five tasks in which a scripted expert chooses among a varying number of objects."""

import random

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class World(Task):
    """At most `count` objects at once (2-5 in demonstrations, 4-12 in tests), listed in shuffled order."""

    clutter = {}  # sensors that do not matter: name -> (mean, spread)

    def __init__(self, seed):
        self.noise = random.Random(f"noise {seed}")
        self.count = self.noise.randint(2, 5) if seed < 10**6 else self.noise.randint(4, 12)
        self.ids = self.noise.sample(range(1, 1000), 60)
        self.drift = {name: self.noise.gauss(0, 1) for name in self.clutter}
        super().__init__(seed)

    def sense(self):
        s = {k: self.noise.sample(v, len(v)) if isinstance(v, list) else v for k, v in self.read().items()}
        return {**s, **{n: round(m + sd * self.drift[n], 2) for n, (m, sd) in self.clutter.items()}}

    def step(self, actions):
        self.drift = {n: 0.97 * x + self.noise.gauss(0, 0.24) for n, x in self.drift.items()}
        return super().step(actions)

    @property
    def elapsed(self):
        return self.t - self.since


def find(things, id):
    return next((x for x in things if x["id"] == id), None)


class AirDefence(World):
    """Ship's fire control: slew to the nearest hostile that is not engaged, lock, fire in range, reload."""

    horizon = 600
    clutter = {"sea_state": (3, 0.7), "wind": (15, 4), "depth": (800, 90)}
    units = {
        "contact.range": "km",
        "contact.bearing": "deg",
        "contact.altitude": "m",
        "max_range": "km",
        "launcher_bearing": "deg",
        "slew": "deg",
        "wind": "kt",
        "depth": "m",
    }

    def setup(self):
        r = self.rng
        self.params = {"max_range": r.randint(24, 32)}
        self.bearing, self.ready, self.lock, self.locked_on = r.uniform(0, 360), 0, 0, None
        self.contacts, self.raids, self.due, self.wasted, self.jumped = [], 2, r.randint(4, 12), 0, 0
        self.target = 0
        self.enter("watch/search")

    def raid(self):
        r = self.rng
        hostile = max(1, round(0.7 * self.count))
        ranges = [36 + 2.4 * i + r.uniform(0, 1.2) for i in range(hostile)]
        ranges += [r.uniform(22, 45) for _ in range(self.count - hostile)]
        self.contacts = [
            {
                "id": self.ids.pop(),
                "range": d,
                "bearing": r.uniform(0, 360),
                "altitude": r.randrange(100, 9000, 50),
                "iff": "hostile" if i < hostile else r.choice(("friend", "neutral")),
                "impact": None,
            }
            for i, d in enumerate(ranges)
        ]

    def read(self):
        return {
            "contact": [
                {
                    "id": c["id"],
                    "range": round(c["range"], 1),
                    "bearing": round(c["bearing"], 1),
                    "altitude": c["altitude"],
                    "iff": c["iff"],
                    "engaged": c["impact"] is not None,
                }
                for c in self.contacts
            ],
            "launcher_bearing": round(self.bearing, 1),
            "launcher_ready": self.t >= self.ready,
            "locked": self.lock >= 3,
        }

    def advance(self):
        c, r = self.command, self.rng
        self.bearing = (self.bearing + clip(wrap(c.get("slew", self.bearing) - self.bearing), -30, 30)) % 360
        target = find(self.contacts, c.get("designate"))
        aimed = target is not None and abs(wrap(target["bearing"] - self.bearing)) < 5
        self.lock = self.lock + 1 if aimed and c.get("illuminate") and target is self.locked_on else 0
        self.locked_on = target
        if c.get("fire") and self.t > self.ready and self.lock >= 3:
            if target["iff"] != "hostile":
                return False
            self.ready = self.t + 5
            self.jumped += any(
                x["iff"] == "hostile" and x["impact"] is None and x["range"] < target["range"] - 1
                for x in self.contacts
            )
            if target["impact"] is None and target["range"] <= self.params["max_range"] + 0.5:
                target["impact"] = self.t + round(target["range"] / 1.2)
            else:
                self.wasted += 1
        for x in self.contacts:
            x["range"] -= 0.18 if x["iff"] == "hostile" else 0.04
        self.contacts = [x for x in self.contacts if x["impact"] is None or x["impact"] > self.t]
        hostile = [x for x in self.contacts if x["iff"] == "hostile"]
        if self.wasted > 1 or self.jumped or any(x["range"] < 6 for x in hostile):
            return False
        if self.t == self.due:
            self.raid()
            self.raids -= 1
        elif not hostile and self.t > self.due:
            if not self.raids:
                return True
            self.contacts, self.due = [], self.t + r.randint(6, 15)
        return None

    def expert(self, s):
        m, target = self.mode, find(s["contact"], self.target)
        threats = [c for c in s["contact"] if c["iff"] == "hostile" and not c["engaged"]]
        if m.startswith("watch/"):
            if threats:
                target = min(threats, key=lambda c: c["range"])
                self.target = target["id"]
                self.enter("engage/slew")
            elif (m == "watch/assess") != any(c["engaged"] for c in s["contact"]):
                self.enter("watch/search" if m == "watch/assess" else "watch/assess")
        elif m == "engage/reload":
            if s["launcher_ready"]:
                self.enter("watch/assess")
        elif target is None or target["engaged"]:
            self.enter("engage/reload")
        elif m == "engage/slew" and abs(wrap(target["bearing"] - s["launcher_bearing"])) < 2:
            self.enter("engage/lock")
        elif m == "engage/lock" and s["locked"] and target["range"] <= s["max_range"]:
            self.enter("engage/fire")
        m = self.mode
        busy = m in ("engage/slew", "engage/lock", "engage/fire")
        return m, {
            "designate": self.target if busy else 0,
            "slew": target["bearing"] if busy else None,
            "illuminate": m in ("engage/lock", "engage/fire"),
            "fire": m == "engage/fire",
        }


class OrderPicker(World):
    """Warehouse cart: fetch the oldest waiting order that still fits; unload at the dock when none does."""

    horizon = 600
    clutter = {"wifi": (-60, 5), "hall_temp": (17, 2), "lux": (300, 30)}
    units = {
        "order.weight": "kg",
        "order.age": "s",
        "order.location": "m",
        "order.value": "USD",
        "position": "m",
        "dock": "m",
        "goto": "m",
        "free_capacity": "kg",
        "hall_temp": "degC",
        "wifi": "dBm",
        "lux": "lx",
    }

    def setup(self):
        r = self.rng
        self.params = {"dock": r.randint(0, 10)}
        self.capacity = r.randint(50, 70)
        self.at, self.load, self.work, self.unloading = float(self.params["dock"]), 0, 0, 0
        self.orders, self.left, self.starts = [], self.count + 10, r.randint(3, 10)
        self.born, self.target = -r.randint(200, 300), 0
        self.enter("idle/wait")

    def read(self):
        return {
            "order": [
                {
                    "id": o["id"],
                    "age": self.t - o["born"],
                    "weight": o["weight"],
                    "location": o["location"],
                    "value": o["value"],
                }
                for o in self.orders
            ],
            "position": round(self.at, 1),
            "free_capacity": self.capacity - self.load,
            "empty": not self.load,
        }

    def advance(self):
        c, r = self.command, self.rng
        self.at += clip(c.get("goto", self.at) - self.at, -5, 5)
        order, free = find(self.orders, c.get("pick")), self.capacity - self.load
        fits = [o for o in self.orders if o["weight"] <= free]
        self.work = self.work + 1 if order and abs(order["location"] - self.at) < 1 else 0
        if self.work >= 4:
            if not fits or order is not min(fits, key=lambda o: o["born"]):
                return False
            self.orders.remove(order)
            self.load, self.work = self.load + order["weight"], 0
        self.unloading = (
            self.unloading + 1 if c.get("unload") and abs(self.at - self.params["dock"]) < 1 else 0
        )
        if self.unloading >= 4 and self.load:
            if fits:
                return False  # a trip with room to spare
            self.load = 0
        while self.t >= self.starts and self.left and len(self.orders) < self.count:
            self.born, self.left = self.born + r.randint(3, 15), self.left - 1
            self.orders.append(
                {
                    "id": self.ids.pop(),
                    "born": min(self.born, self.t),
                    "location": r.randint(15, 60),
                    "weight": r.choice((r.randint(5, 15), r.randint(22, 42))),
                    "value": r.randint(10, 400),
                }
            )
        return True if not (self.left or self.orders or self.load) else None

    def expert(self, s):
        m, target = self.mode, find(s["order"], self.target)
        if (
            (m == "idle/wait" and s["order"])
            or (m == "collect/pick" and target is None)
            or (m == "deliver/unload" and s["empty"])
        ):
            fits = [o for o in s["order"] if o["weight"] <= s["free_capacity"]]
            if fits:
                target = max(fits, key=lambda o: o["age"])
                self.target = target["id"]
            self.enter("collect/drive" if fits else "idle/wait" if s["empty"] else "deliver/drive")
        elif m == "collect/drive" and abs(s["position"] - target["location"]) < 0.5:
            self.enter("collect/pick")
        elif m == "deliver/drive" and abs(s["position"] - s["dock"]) < 0.5:
            self.enter("deliver/unload")
        m = self.mode
        return m, {
            "goto": target["location"] if m.startswith("collect/") else s["dock"],
            "pick": self.target if m == "collect/pick" else 0,
            "unload": m == "deliver/unload",
        }


class Marina(World):
    """Harbour office: give each boat the cheapest free berth it fits, bill by nights, or turn it away."""

    horizon = 600
    clutter = {"wind": (10, 3), "air_temp": (19, 3), "barometer": (1013, 5)}
    units = {
        "berth.length": "m",
        "berth.depth": "m",
        "berth.price": "EUR",
        "boat_length": "m",
        "boat_draft": "m",
        "clearance": "m",
        "invoice": "EUR",
        "wind": "kt",
        "air_temp": "degC",
        "barometer": "hPa",
    }

    def setup(self):
        r = self.rng
        self.params = {"clearance": r.choice((0.25, 0.35, 0.45, 0.55))}
        prices = r.sample(range(20, 95), self.count)
        self.berths = [
            {
                "id": self.ids.pop(),
                "length": r.randint(9, 20),
                "depth": round(r.uniform(1.8, 4), 1),
                "price": p,
                "until": r.choice((0, 0, 0, r.randint(20, 90))),
            }
            for p in prices
        ]
        self.berths[0].update(length=20, depth=4.0, until=0)
        self.left, self.choice, self.bill = 14, 0, 0
        self.next_boat()
        self.enter("idle/listen")

    def next_boat(self):
        r = self.rng
        self.boat = {
            "length": r.randint(7, 17) + 0.5,
            "draft": round(r.uniform(1, 2.6), 1),
            "nights": r.randint(1, 5),
        }
        self.calls, self.state, self.progress, self.berth = self.t + r.randint(3, 9), "calling", 0, None
        self.transit = r.randint(6, 12)
        for b in self.berths:  # departures are logged between calls
            b["free"] = self.t >= b["until"]

    def read(self):
        here = self.t >= self.calls
        return {
            "berth": [{k: b[k] for k in ("id", "length", "depth", "price", "free")} for b in self.berths],
            "boat_state": self.state if here else "none",
            **{f"boat_{k}": v if here else None for k, v in self.boat.items()},
        }

    def advance(self):
        c, boat = self.command, self.boat
        if self.t <= self.calls:
            return None
        fits = [
            b
            for b in self.berths
            if b["free"]
            and b["length"] >= boat["length"]
            and b["depth"] >= boat["draft"] + self.params["clearance"]
        ]
        wanted = {"calling": ("offer", "refuse"), "accepted": ("guide",), "moored": ("bill",)}[self.state]
        self.progress = self.progress + 1 if c.get("radio") in wanted else 0
        done = False
        if self.state == "calling" and self.progress >= 3:
            if c["radio"] == "refuse":
                if fits:
                    return False
                done = True
            else:
                self.berth = find(self.berths, c.get("assign"))
                if not fits or self.berth is not min(fits, key=lambda b: b["price"]):
                    return False
                self.state, self.progress, self.berth["free"] = "accepted", 0, False
        elif self.state == "accepted" and self.progress >= self.transit:
            self.state, self.progress = "moored", 0
        elif self.state == "moored" and self.progress >= 3:
            if abs(c.get("invoice", 0) - self.berth["price"] * boat["nights"]) > 2:
                return False
            self.berth["until"], done = self.t + 22 * boat["nights"], True
        if done:
            self.left -= 1
            if not self.left:
                return True
            self.next_boat()
        return None

    def expert(self, s):
        m, state = self.mode, s["boat_state"]
        if state == "none":
            self.enter("idle/listen")
        elif m == "idle/listen" and state == "calling":
            fits = [
                b
                for b in s["berth"]
                if b["free"]
                and b["length"] >= s["boat_length"]
                and b["depth"] >= s["boat_draft"] + s["clearance"]
            ]
            self.choice = min(fits, key=lambda b: b["price"])["id"] if fits else 0
            self.enter("answer/offer" if fits else "answer/refuse")
        elif m == "answer/offer" and state == "accepted":
            self.enter("arrive/guide")
        elif m == "arrive/guide" and state == "moored":
            self.bill = find(s["berth"], self.choice)["price"] * s["boat_nights"]
            self.enter("arrive/bill")
        m = self.mode
        return m, {
            "radio": m.partition("/")[2],
            "assign": 0 if m == "idle/listen" else self.choice,
            "invoice": self.bill if m == "arrive/bill" else 0,
        }


class Triage(World):
    """Emergency doctor: most acute first, longest wait on ties, stay until stable; divert when full."""

    horizon = 600
    clutter = {"room_temp": (21, 1), "noise": (60, 5), "phone_lines": (3, 1)}
    units = {
        "patient.waited": "s",
        "patient.weight": "kg",
        "patient.pain": "score",
        "patient.age": "yr",
        "dose": "mg",
        "room_temp": "degC",
        "noise": "dB",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "divert_at": max(2, self.count - r.randint(0, 2)),
            "mg_per_kg": r.choice((0.05, 0.08, 0.1, 0.12, 0.15)),
        }
        self.patients, self.left, self.due, self.last = [], self.count + 5, r.randint(3, 8), -60
        self.current, self.asked, self.seen, self.treated, self.closing, self.washed = None, 0, 0, 0, 0, 3
        self.history, self.wrong, self.overdose, self.target = [], 0, 0, 0
        self.enter("idle/wait")

    def read(self):
        return {
            "patient": [
                {
                    "id": p["id"],
                    "acuity": p["acuity"],
                    "waited": self.t - p["came"],
                    "weight": p["weight"],
                    "pain": round(p["pain"], 1),
                    "age": p["age"],
                }
                for p in self.patients
            ],
            "exam_done": self.seen >= 5,
        }

    def advance(self):
        c, k, r = self.command, self.params, self.rng
        patient, task = find(self.patients, c.get("attend")), c.get("task")
        best = min(self.patients, key=lambda p: (p["acuity"], p["came"]), default=None)
        self.history = [*self.history[-6:], (best, len(self.patients) >= k["divert_at"])]
        self.washed += task == "wash" and self.current is None
        if self.current is None:
            self.asked = self.asked + 1 if patient and task == "examine" else 0
            if self.asked >= 2:
                if self.washed < 2 or not any(patient is b for b, _ in self.history):
                    return False
                self.current = patient
        elif patient is self.current:
            self.seen += task == "examine"
            if task == "treat" and self.seen >= 5:
                ratio = c.get("dose", 0) / (k["mg_per_kg"] * patient["weight"])
                self.overdose += ratio > 1.15
                patient["pain"] = max(0, patient["pain"] - 0.5 * (ratio > 0.85))
            self.closing = self.closing + 1 if task == "discharge" else 0
            if self.closing >= 2:
                if patient["pain"] > 3.5:
                    return False
                self.patients.remove(patient)
                self.current, self.asked, self.seen, self.closing, self.washed = None, 0, 0, 0, 0
        self.wrong += all(full != bool(c.get("divert")) for _, full in self.history[-4:])
        if self.wrong > 8 or self.overdose > 3:
            return False
        if self.t >= self.due and self.left and len(self.patients) < self.count:
            for _ in range(self.count if self.last == -60 else 1):
                self.last = self.last + r.randint(1, 4) if self.last < 0 and self.left > 5 else self.t
                self.patients.append(
                    {
                        "id": self.ids.pop(),
                        "acuity": r.randint(1, 3),
                        "came": self.last,
                        "weight": r.randint(45, 115),
                        "pain": r.uniform(5, 9.5),
                        "age": r.randint(18, 90),
                    }
                )
                self.left -= 1
            self.due = self.t + r.randint(14, 38)
        return True if not self.left and not self.patients else None

    def expert(self, s):
        m, patient = self.mode, find(s["patient"], self.target)
        if m == "idle/wait" or (m == "idle/wash-hands" and self.elapsed >= 4):
            if s["patient"]:
                self.target = min(s["patient"], key=lambda p: (p["acuity"], -p["waited"]))["id"]
            self.enter("care/examine" if s["patient"] else "idle/wait")
        elif m == "care/examine" and s["exam_done"]:
            self.enter("care/treat")
        elif m == "care/treat" and patient["pain"] <= 3:
            self.enter("care/discharge")
        elif m == "care/discharge" and patient is None:
            self.enter("idle/wash-hands")
        m = self.mode
        return m, {
            "attend": self.target if m.startswith("care/") else 0,
            "task": "wash" if m == "idle/wash-hands" else m.partition("/")[2],
            "dose": round(s["mg_per_kg"] * patient["weight"], 1) if m == "care/treat" else 0,
            "divert": len(s["patient"]) >= s["divert_at"],
        }


class NodePatch(World):
    """Rolling upgrade: once all are healthy, drain and patch the emptiest outdated node, the leader last."""

    horizon = 600
    clutter = {"api_latency": (40, 8), "open_tickets": (7, 2), "rack_temp": (24, 1)}
    units = {"node.pods": "pods", "node.cpu": "%", "soak_time": "s", "api_latency": "ms", "rack_temp": "degC"}

    def setup(self):
        r = self.rng
        version = r.randint(20, 40)
        self.params = {"release": version, "soak_time": r.randint(5, 10)}
        pods = r.sample(range(6, 40), self.count)
        self.nodes = [
            {
                "id": self.ids.pop(),
                "version": version - r.choice((1, 1, 2)),
                "pods": p,
                "cpu": r.randint(10, 80),
                "leader": i == 0,
                "back": 0,
            }
            for i, p in enumerate(pods)
        ]
        if self.count > 3:
            self.nodes[-1]["version"] = version
        self.opens = r.randint(5, 12) + max(0, 5 - self.count) * 16
        r.choice(self.nodes)["back"] = self.opens + r.randint(6, 20)
        self.out, self.asked, self.patching, self.joining, self.joined, self.target = None, 0, 0, 0, -99, 0
        self.enter("plan/wait-for-window")

    def read(self):
        return {
            "node": [
                {
                    **{k: n[k] for k in ("id", "version", "pods", "cpu", "leader")},
                    "healthy": self.t >= n["back"],
                    "cordoned": n is self.out,
                }
                for n in self.nodes
            ],
            "window_open": self.t >= self.opens,
        }

    def advance(self):
        c, k, r = self.command, self.params, self.rng
        node, verb = find(self.nodes, c.get("node")), c.get("verb")
        old = [n for n in self.nodes if n["version"] < k["release"]]
        if self.out is None:
            self.asked = self.asked + 1 if node and verb == "drain" else 0
            if self.asked >= 2:
                if (
                    self.t <= self.opens
                    or any(self.t <= n["back"] for n in self.nodes)
                    or self.t - self.joined < k["soak_time"] - 1
                    or node is not min(old, key=lambda n: (n["leader"], n["pods"]), default=None)
                ):
                    return False
                self.out, self.asked, self.patching, self.joining = node, 0, 0, 0
        elif node is self.out:
            if verb == "drain":
                node["pods"] = max(0, node["pods"] - 4)
            self.patching += verb == "patch"
            if self.patching == 3 and node["version"] < k["release"]:
                if node["pods"]:
                    return False
                node["version"], node["back"] = k["release"], self.t + r.randint(6, 12)
            self.joining += verb == "uncordon" and node["version"] == k["release"] and self.t > node["back"]
            if self.joining >= 2:
                self.out, self.joined, node["pods"] = None, self.t, r.randint(3, 30)
                if r.random() < 0.4:  # rescheduling makes some node flap
                    r.choice(self.nodes)["back"] = self.t + k["soak_time"] + r.randint(4, 10)
        if verb == "close":
            return not old and self.out is None and all(self.t >= n["back"] for n in self.nodes)
        return None

    def expert(self, s):
        m, node = self.mode, find(s["node"], self.target)
        if m == "plan/wait-for-window" and s["window_open"]:
            self.enter("plan/check-health")
        elif m == "plan/check-health" and all(n["healthy"] for n in s["node"]):
            old = [n for n in s["node"] if n["version"] < s["release"]]
            if old:
                self.target = min(old, key=lambda n: (n["leader"], n["pods"]))["id"]
            self.enter("upgrade/drain" if old else "finish/close")
        elif m == "upgrade/drain" and node["pods"] == 0:
            self.enter("upgrade/patch")
        elif m == "upgrade/patch" and node["version"] == s["release"]:
            self.enter("upgrade/wait-for-boot")
        elif m == "upgrade/wait-for-boot" and node["healthy"]:
            self.enter("upgrade/uncordon")
        elif m == "upgrade/uncordon" and not node["cordoned"]:
            self.enter("plan/soak")
        elif m == "plan/soak" and self.elapsed >= s["soak_time"]:
            self.enter("plan/check-health")
        m, verb = self.mode, self.mode.partition("/")[2]
        return m, {
            "node": self.target if m.startswith("upgrade/") else 0,
            "verb": verb if verb in ("drain", "patch", "uncordon", "close") else "wait",
        }
