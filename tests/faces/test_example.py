import pytest

from nocurl_core import learn_dag
from nocurl_core.example import EXAMPLE_EDGES, STORE_EDGES, stores_csv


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


def test_the_stores_give_their_true_graph_once_size_and_season_are_allowed_for(tmp_path):
    (path := tmp_path / "stores.csv").write_bytes(stores_csv())
    result = learn_dag(path)
    assert {(edge.source, edge.target) for edge in result.edges if edge.oriented} == {*STORE_EDGES}
    assert len(result.edges) == len(STORE_EDGES)
    assert not any(edge.interacts_with for edge in result.edges)
    assert len(learn_dag(path, unit=None, time=None, hidden=0).edges) > len(STORE_EDGES)
