import pytest

from nocurl_core.example import EXAMPLE_EDGES


def test_the_default_recovers_the_example(example_result):
    oriented = {(edge.source, edge.target) for edge in example_result.edges if edge.oriented}
    open_pairs = [{edge.source, edge.target} for edge in example_result.edges if not edge.oriented]
    assert oriented == set(EXAMPLE_EDGES) - {("sunlight", "outside_temp")}
    assert open_pairs == [{"sunlight", "outside_temp"}]
    assert not example_result.notes


def test_effects_in_the_example_are_those_that_generated_it(example_result):
    truth = 4.0 * (0.8 * 0.4 - 0.6 * 0.35 * 0.55)
    watering = example_result.effect("watering", "harvest")
    assert watering.determined and watering.effect == pytest.approx(truth, rel=0.15)
    assert watering.paths[0].nodes == ["watering", "soil_moisture", "growth", "harvest"]
    assert not example_result.effect("outside_temp", "harvest").determined
    assert example_result.drivers("harvest")[0].source == "growth"
