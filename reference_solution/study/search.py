"""Three ways to look for a design: genetic, at random, and by a sweep of one layer's size."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from deap import algorithms, base, tools

from reference_solution.hand_in.hw4_reference import OPTIMIZERS, REGULARIZERS, Design

GENES: dict[str, Sequence[Any]] = {
    "window": (5, 10, 20, 30),
    "initializer": ("glorot_uniform", "he_normal", "lecun_normal", "orthogonal"),
    "regularizer": tuple(REGULARIZERS),
    "activation": ("tanh", "relu", "elu", "softsign"),
    "optimizer": tuple(OPTIMIZERS),
}
UNITS = (2, 4, 8, 16, 32)
MOST_LAYERS = 3
PLAIN = Design(10, (1,), "glorot_uniform", "none", "tanh", "adam")

Evaluate = Callable[[Sequence[Design]], Sequence[float]]
"""Gives each design's error. Lower is better."""
Tried = dict[Design, float]
"""In the order of trying."""


class _LeastError(base.Fitness):
    weights = (-1.0,)


class Genome:
    def __init__(self) -> None:
        self.genes = [random.choice(options) for options in GENES.values()]
        self.layers = random.choices(UNITS, k=random.randint(1, MOST_LAYERS))
        self.fitness = _LeastError()

    @property
    def design(self) -> Design:
        return Design(layers=tuple(self.layers), **dict(zip(GENES, self.genes, strict=True)))


def mate(one: Genome, other: Genome) -> tuple[Genome, Genome]:
    """Each gene comes from either parent. The layers are cut at one depth, and the deeper parts change places."""
    tools.cxUniform(one.genes, other.genes, indpb=0.5)
    cut = random.randint(0, min(len(one.layers), len(other.layers)))
    one.layers[cut:], other.layers[cut:] = other.layers[cut:], one.layers[cut:]
    return one, other


def mutate(genome: Genome) -> tuple[Genome]:
    layers = genome.layers
    moves = ["gene", "resize"] + ["insert"] * (len(layers) < MOST_LAYERS) + ["delete"] * (len(layers) > 1)
    match random.choice(moves):
        case "gene":
            index, options = random.choice(list(enumerate(GENES.values())))
            genome.genes[index] = random.choice(options)
        case "resize":
            layers[random.randrange(len(layers))] = random.choice(UNITS)
        case "insert":
            layers.insert(random.randint(0, len(layers)), random.choice(UNITS))
        case "delete":
            del layers[random.randrange(len(layers))]
    return (genome,)


def genetic_search(evaluate: Evaluate, budget: int, size: int, seed: int) -> Tried:
    """Tournaments choose the parents, and the best `size` of parents and children live on."""
    toolbox = base.Toolbox()
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    tried: Tried = {}
    population: list[Genome] = []

    def child() -> Genome:
        if not population:
            return Genome()
        parents = tools.selTournament(population, 2, tournsize=2)
        offspring: Genome = algorithms.varAnd(parents, toolbox, cxpb=0.7, mutpb=0.6)[0]
        return offspring

    while len(tried) < budget:
        random.seed(f"genetic {seed} {len(tried)}")  # DEAP draws from the generator that training also seeds.
        children = _distinct(child, min(size, budget - len(tried)), tried)
        for (design, genome), error in zip(children.items(), evaluate(list(children)), strict=True):
            tried[design], genome.fitness.values = error, (error,)
        population = tools.selBest([*population, *children.values()], size)
    return tried


def random_search(evaluate: Evaluate, budget: int, seed: int) -> Tried:
    random.seed(f"random {seed}")
    return _try_all(evaluate, list(_distinct(Genome, budget, {})))


def sweep(evaluate: Evaluate, most_units: int) -> Tried:
    return _try_all(evaluate, [PLAIN._replace(layers=(units,)) for units in range(1, most_units + 1)])


def _try_all(evaluate: Evaluate, designs: list[Design]) -> Tried:
    return dict(zip(designs, evaluate(designs), strict=True))


def _distinct(make: Callable[[], Genome], count: int, tried: Tried) -> dict[Design, Genome]:
    """A design that was tried before costs none of the budget."""
    genomes: dict[Design, Genome] = {}
    while len(genomes) < count:
        if (genome := make()).design not in tried:
            genomes[genome.design] = genome
    return genomes
