"""The whole program of a merge: its operators, lets, declarations, comments and fingerprints."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.blending import Lines, counterpart
from knomic.program.fingerprints import (
    Fingerprints,
    Mark,
    Marker,
    OperatorMarks,
    Place,
    declaration_mark,
    digest,
    place_of,
    places,
)
from knomic.program.keeping import SWITCHING, Merge
from knomic.program.references import actions_named, inputs_read, lets_used, operators_named, with_let_names
from knomic.program.terms import EPISODE

Commented = TypeVar("Commented", bound=s.Line)


def assembled(merge: Merge, chosen: Mapping[Place, Lines]) -> s.Program:
    """With the `chosen` lines in each place. They keep the numbers that they had in the person's file."""
    by_operator: dict[OperatorPath, dict[Place, Lines]] = defaultdict(dict)
    for place, lines in chosen.items():
        by_operator[place.operator][place] = lines
    paths = _living(merge, by_operator)
    operators = _with_lets(merge, [_operator(merge, path, by_operator[path]) for path in paths])
    evidence = {**merge.kept.evidence, **merge.fresh.evidence}
    for path in (p.operator for p in chosen if p.kind in SWITCHING and merge.edits.choice(p).touched):
        if path in merge.fresh.evidence:
            evidence[path] = f"{merge.fresh.evidence[path]}; for the lines as learned"
    program = replace(
        merge.fresh,
        operators=tuple(operators),
        evidence={path: evidence[path] for path in paths if path in evidence},
        closing=merge.kept.closing,
    )
    return replace(program, declarations=tuple(_declarations(merge, program)))


def with_fingerprints(merge: Merge, program: s.Program) -> s.Program:
    """The person's lines get none, and those that they changed or deleted keep theirs, so the edits last."""
    before, marker = merge.edits.prints, Marker(merge.identities, program.lets)
    dropped = {merge.identities[path] for path in merge.kept.by_path.keys() - program.by_path.keys()}
    prints = Fingerprints(
        {
            identity: OperatorMarks(own.name, dict(own.lines))
            for identity, own in before.operators.items()
            if dropped.isdisjoint(identity[:depth] for depth in range(len(identity) + 1))
        }
    )
    for path in program.by_path:
        if path and (path in merge.fresh.by_path or merge.identities[path] in before.operators):
            prints.operators.setdefault(merge.identities[path], OperatorMarks()).name = digest(path[-1])
    final = places(program)
    for place in {*merge.edits.places, *final}:
        if own := prints.operators.get(merge.identities[place.operator]):
            own.lines[place.key] = _marks(merge, place, final.get(place, ()), marker)
    kept = {_name(each): each for each in merge.kept.declarations}
    present = {_name(each) for each in program.declarations}
    prints.declarations = [
        declaration_mark(each)
        for each in (*program.declarations, *(e for e in merge.fresh.declarations if _name(e) not in present))
        if _name(each) not in kept or merge.was_learned(kept[_name(each)])
    ]
    return replace(program, learned=tuple(prints.words()))


def _marks(merge: Merge, place: Place, lines: Lines, marker: Marker) -> list[Mark]:
    choice = merge.edits.choice(place)
    if lines == choice.lines:
        return choice.learned
    own = {each.line for each in choice.own}
    had = {merge.edits.marker.mark(each).whole for each in choice.lines if each.line not in own}
    missing = [each for each in choice.learned if each.whole not in had] if place.kind != "let" else []
    return [*(marker.mark(each) for each in lines if each.line not in own), *missing]


def _living(merge: Merge, lines: Mapping[OperatorPath, dict[Place, Lines]]) -> list[OperatorPath]:
    """In hierarchy order. One that is not shown stays if it is the person's, or if a line names it."""
    kept, fresh = merge.kept.by_path, merge.fresh.by_path
    waiting = [path for path in fresh if path not in merge.deleted]
    waiting += [path for path in kept if path not in fresh and merge.edits.is_own(path)]
    waiting += operators_named(tuple(_with_all_used(merge, _lasting_lets(merge))))
    living = set()
    for path in waiting:
        if path not in living:
            living.add(path)
            own = [line for each in lines.get(path, {}).values() for line in each]
            waiting += [path[:-1], *operators_named(tuple(_with_all_used(merge, own)))]
    children: dict[OperatorPath, list[OperatorPath]] = defaultdict(list)
    for path in list(kept)[1:]:
        children[path[:-1]].append(path)
    previous: dict[OperatorPath, OperatorPath] = {}
    for path in (each for each in list(fresh)[1:] if each in living):
        siblings = children[path[:-1]]
        if path not in kept:
            siblings.insert(siblings.index(previous[path[:-1]]) + 1 if path[:-1] in previous else 0, path)
        previous[path[:-1]] = path

    def below(path: OperatorPath) -> list[OperatorPath]:
        return [path, *(each for child in children[path] if child in living for each in below(child))]

    return below(EPISODE)


def _operator(merge: Merge, path: OperatorPath, chosen: Mapping[Place, Lines]) -> s.Operator:
    """Its old lets are among its statements, and no new ones yet."""
    old = merge.kept.by_path.get(path, s.Operator(path))
    changed = {place: lines for place, lines in chosen.items() if lines != merge.old.get(place, ())}
    statements: list[s.Statement] = []
    for line in old.statements:
        if (place := place_of(line, path)) not in changed:
            statements.append(line)
        elif not changed[place]:
            old = _with_comments(old, line)
        elif line is merge.old[place][0]:
            statements += _inheriting(changed[place], merge.old[place], merge.marker)
    for place in (each for each in changed if each not in merge.old):
        later = (k for k, each in enumerate(statements) if place_of(each, path).kind in SWITCHING)
        at = len(statements) if place.kind in SWITCHING else next(later, len(statements))
        statements[at:at] = changed[place]
    return replace(old, statements=tuple(statements))


def _inheriting(lines: Lines, old: Lines, marker: Marker) -> list[s.Statement]:
    """A comment goes to the line that takes the place of its own."""
    heirs = list(lines)
    for line in old:
        if not any(each.line == line.line for each in lines):
            twin = counterpart(line, lines, marker)
            at = lines.index(twin) if twin else 0
            for part in (line, *getattr(line, "thens", ())):
                heirs[at] = _with_comments(heirs[at], part)
    return heirs


def _with_comments(heir: Commented, line: s.Line) -> Commented:
    displaced = [line.remark] * bool(line.remark and heir.remark)
    comments = (*heir.comments, *line.comments, *displaced)
    return replace(heir, comments=comments, remark=heir.remark or line.remark)


def _lasting_lets(merge: Merge) -> list[s.Statement]:
    """The person's own, and any that the learner gives without using it, such as a derived sensor."""
    lines = [
        line for each in merge.fresh.operators for line in each.statements if not isinstance(line, s.Let)
    ]
    idle = merge.fresh.lets.keys() - lets_used(lines, merge.lets).keys()
    return [let for name, let in merge.lets.items() if name in idle or name in merge.edits.own_lets]


def _with_all_used(merge: Merge, lines: Sequence[s.Statement]) -> list[s.Statement]:
    return [*lines, *lets_used(lines, merge.lets).values()]


def _with_lets(merge: Merge, operators: list[s.Operator]) -> Iterator[s.Operator]:
    """Those that are needed. A new one that had to give way gets its name back if that has come free."""
    lines = [line for each in operators for line in each.statements if not isinstance(line, s.Let)]
    needed = {e.name for e in _with_all_used(merge, [*lines, *_lasting_lets(merge)]) if isinstance(e, s.Let)}
    free = merge.kept.lets.keys() - needed
    heirs = {name: aside for aside, name in merge.set_aside.items() if aside in needed and name in free}
    placed = {*merge.kept.lets, *heirs.values()}
    added = [let for name, let in merge.fresh.lets.items() if name in needed - placed]
    for operator in operators:
        statements = []
        for line in operator.statements:
            if not isinstance(line, s.Let) or line.name in needed:
                statements.append(line)
            elif line.name in heirs:
                statements.append(_with_comments(merge.lets[heirs[line.name]], line))
            else:
                operator = _with_comments(operator, line)
        if not operator.path:
            at = next(
                (k for k, each in enumerate(statements) if not isinstance(each, s.Let)), len(statements)
            )
            statements[at:at] = added
        names = {aside: name for name, aside in heirs.items()}
        yield replace(operator, statements=with_let_names(tuple(statements), names))


def _declarations(merge: Merge, program: s.Program) -> Iterator[s.Declaration]:
    """The person's stay as they are, and one that they deleted comes back only where a line needs it."""
    lines = [line for each in program.operators for line in each.statements]
    used = {(False, name) for name in inputs_read(lines, program.lets)}
    used |= {(True, name) for line in lines for name in actions_named(line)}
    kept, fresh = ({_name(each): each for each in p.declarations} for p in (merge.kept, merge.fresh))
    for name in _merged_order(kept, fresh):
        old, new = kept.get(name), fresh.get(name)
        if old is None:
            hidden = not name[0] and name[1] in program.lets
            yield from [new] if new and (name in used or not (merge.was_learned(new) or hidden)) else []
        elif not merge.was_learned(old):
            yield old
        elif new:
            widest = old.column if (old.column.kind, new.column.kind) == ("float", "int") else new.column
            values = tuple(sorted({*old.values, *new.values})) if new.values else ()
            column = replace(new.column, kind=widest.kind)
            yield replace(old, column=column, values=values, required=old.required and new.required)
        elif name in used or old.comments or old.remark:
            yield old


def _merged_order(
    kept: Iterable[tuple[bool, str]], fresh: Iterable[tuple[bool, str]]
) -> list[tuple[bool, str]]:
    order, at = list(kept), 0
    for name in fresh:
        if name not in order:
            order.insert(at, name)
        at = order.index(name) + 1
    return order


def _name(declaration: s.Declaration) -> tuple[bool, str]:
    """An input and an action may be called alike."""
    return declaration.column.role == "action", declaration.column.name
