"""The one grower of trees, on leaves that are lists of numbers and lose their spread."""

from knomic.learning.search.growing import Fork, Tree, grow


def leaf(numbers):
    return Tree(numbers, max(numbers) - min(numbers))


def halved(node, cost=0.5):
    if len(numbers := node.leaf) < 2:
        return None
    half = len(numbers) // 2
    return Fork(numbers[half], cost, leaf(numbers[half:]), leaf(numbers[:half]))


def leaves(tree):
    return [node.leaf for _, node in tree.paths()]


def test_trees_that_share_their_forks_spend_them_where_most_is_lost():
    calm, wild = leaf([0, 1, 2, 3]), leaf([0, 1, 50, 90])
    grow([calm, wild], halved, most_forks=2)
    assert (calm.size, leaves(wild)) == (1, [[90], [50], [0, 1]])
    assert [path for path, _ in wild.paths()][1] == ((50, True), (90, False))


def test_growth_stops_after_forks_that_do_not_pay_and_pruning_drops_them():
    tree = leaf(list(range(16)))
    grow([tree], lambda node: halved(node, cost=2), patience=3)
    assert tree.size == 4
    tree.prune(lambda *_: False)
    assert (tree.size, tree.cost) == (1, 15)
