"""Put one question to a score, as the search does."""

from ctypes import CFUNCTYPE, c_void_p

from nocurl_core.discover.descent.scorer import EVERY


def answer(scorer, node, terms, offered=None):
    """The family's score, the term best removed, and the gain of each term that it wants."""
    query = scorer.state.query
    query.node, query.size, query.terms[: len(terms)] = node, len(terms), terms
    query.offers = EVERY
    if offered is not None:
        query.offers, query.offered[: len(offered)] = len(offered), offered
    CFUNCTYPE(None, c_void_p)(scorer.answer)(scorer.state.address)
    wanted, gains = query.wanted[: query.wants].tolist(), query.gains[: query.wants].tolist()
    return query.score, query.removal, dict(zip(wanted, gains, strict=True))
