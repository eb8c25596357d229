"""The row of a task model that the user brought, scored as it came."""

from methods import Method


class OwnWeights(Method):
    """Not in the registry: it joins a run wherever a protocol is given weights."""

    name = "own-weights"
    title = "Own weights, untouched"
    control = True
    translates = False
