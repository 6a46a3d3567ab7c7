"""What the search asks of a score. It knows nothing else of the data."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.discover.descent.problem import Rule
from nocurl_core.numerics.arrays import Ints, Singles
from nocurl_core.numerics.struct import Struct

Small = NDArray[np.int32]
# As `Query.offers`: every node is on offer.
EVERY = -1


class Query(Struct):
    """The family of `node` with the first `size` of `terms`, and the score's answer about it.

    removal: the term whose loss would lower the score most, or -1.
    wanted, gains: the first `wants` are the terms of the first `offers` nodes of `offered` that
    would lower the score, wherever they are in the order. A family with a removal wants none.
    credit: comes off the score when orders are compared; it does not choose a family's terms.
    work: roughly the multiplications spent.
    """

    node: int
    terms: Small
    size: int
    offered: Small
    offers: int
    score: float
    credit: float
    removal: int
    wanted: Small
    gains: Singles
    wants: int
    work: int


def new_query(terms: int) -> Query:
    return Query(
        node=0,
        terms=np.empty(terms + 1, np.int32),
        size=0,
        offered=np.empty(terms + 1, np.int32),
        offers=EVERY,
        score=0.0,
        credit=0.0,
        removal=-1,
        wanted=np.empty(terms + 1, np.int32),
        gains=np.empty(terms + 1, np.float32),
        wants=0,
        work=0,
    )


class Scorer(NamedTuple):
    """`answer` is the address of a kernel that takes `state` and fills in `state.query`.

    Being called by address, it is compiled apart from the search, which then serves every score.
    owner, partner, rule: as in `Problem`. penalty: that of a usual edge. rows: the score's scale.
    is_wide: offering every node to every family would take much longer than offering a few.
    """

    answer: int
    state: Struct
    owner: Ints
    partner: Ints
    rule: Rule
    penalty: float
    rows: float
    is_wide: bool
