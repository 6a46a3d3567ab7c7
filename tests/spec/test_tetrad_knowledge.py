"""Knowledge files as Tetrad writes them."""

import pytest

from nocurl_core.spec.knowledge import Knowledge


def read(*lines):
    return Knowledge.model_validate("\n".join(lines))


def test_commas_let_names_hold_spaces():
    found = read(
        "/knowledge comma",
        "addtemporal",
        '0*  soil type, "rain, mm"',
        "1 crop yield",
        "2 ",
        "forbiddirect",
        '"rain, mm" , crop yield',
    )
    assert found.tiers == [["soil type", "rain, mm"], ["crop yield"], []]
    assert (found.closed_tiers, found.forbidden) == ([0], [("rain, mm", "crop yield")])


@pytest.mark.parametrize("flags", ["*-", "-*"])
def test_a_tier_may_cause_only_the_next(flags):
    found = read("/knowledge", "addtemporal", f"0{flags} a b", "1 c", "2- d", "3 e")
    assert found.closed_tiers == [0]
    assert set(found.forbidden) == {("a", "d"), ("b", "d"), ("a", "e"), ("b", "e")}


def test_a_group_joins_each_cause_to_each_effect():
    found = read(
        "/knowledge", "forbiddengroup", "a b", "b c", "d", "a", "requiredgroup", "a", "d e"
    )
    assert found.forbidden == [("a", "b"), ("a", "c"), ("b", "c"), ("d", "a")]
    assert found.required == [("a", "d"), ("a", "e")]


def test_further_tiers_forbid_edges_of_their_own():
    found = read("/knowledge", "addtemporal", "0 x", "tierstructure By site", "0 a", "1* b c")
    assert found.tiers == [["x"]]
    assert set(found.forbidden) == {("b", "a"), ("c", "a"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["forbiddengroup", "a b"], "line 3 .* needs a line of effects"),
        (["addtemporal", "0- a", "1 b", "2 *"], r"cannot hold \*"),
        (["forbiddengroup", "a " * 1001, "b " * 1000], "over 1,000,000 pairs"),
    ],
)
def test_what_cannot_be_honoured_is_refused(lines, cause):
    with pytest.raises(ValueError, match=cause):
        read("/knowledge", *lines)
