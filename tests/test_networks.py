import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

import causalneuro as cn
from causalneuro.simulate import autoregressive_noise, bold_series, random_weights, var_series
from causalneuro.undersampling.var_likelihood import LagMoments, deviance

LEARNERS = [cn.UndersampledVAR(max_rate=2, n_starts=3), cn.BoldNetwork()]
CHAIN = np.diag([0.6, 0.6, 0.6], 1)


def links(graph):
    linked = graph.directed | graph.directed.T | graph.undirected | graph.bidirected
    return {(int(i), int(j)) for i, j in np.argwhere(np.triu(linked, 1))}


def independent_series(rng, rows, columns, rho=0.8):
    return np.column_stack([autoregressive_noise(rho)(rng, rows) for _ in range(columns)])


def test_the_likelihoods_gradient():
    series = var_series(random_weights(3, seed=0), 200, seed=0)
    moments, point = LagMoments.of(series[:-1], series[1:]), np.random.default_rng(0).normal(size=12) / 3
    _, by_weights, by_noise = deviance(point[:9].reshape(3, 3), point[9:], 3, moments)
    numeric = approx_fprime(point, lambda x: deviance(x[:9].reshape(3, 3), x[9:], 3, moments)[0])
    np.testing.assert_allclose([*by_weights.ravel(), *by_noise], numeric, atol=1e-4)


@pytest.mark.parametrize("rate", [1, 2, 3])
def test_graph_and_rate_come_from_slow_measurements(rate):
    weights = random_weights(6, seed=rate)
    model = cn.UndersampledVAR().fit(var_series(weights, 3000, rate=rate, seed=0))
    assert (model.rate_, model.graph_) == (rate, cn.Graph(weights != 0))
    np.testing.assert_allclose(np.abs(model.weights_), np.abs(weights), atol=0.1)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_independent_series_with_subject_offsets_rarely_get_an_edge(learner):
    rng, groups = np.random.default_rng(0), np.repeat(range(10), 150)
    studies = [independent_series(rng, 1500, 4) + 5 * rng.normal(size=(10, 1))[groups] for _ in range(40)]
    assert np.mean([bool(links(learner.fit(X, groups=groups).graph_)) for X in studies]) <= 0.1


def test_censored_rows_are_not_stitched_together():
    series = pd.DataFrame(var_series(CHAIN + 0.5 * np.eye(4), 4000, seed=0)).rename_axis("sample")
    kept = series[np.random.default_rng(0).random(4000) > 0.2]
    assert links(cn.UndersampledVAR().fit(kept).graph_) == {(0, 1), (1, 2), (2, 3)}


@pytest.mark.parametrize("rho", [0, 0.8])
def test_one_source_on_many_sensors_is_not_taken_for_a_fast_hub(rho):
    rng = np.random.default_rng(0)
    model = cn.UndersampledVAR().fit(independent_series(rng, 2000, 1, rho) + rng.normal(size=(2000, 5)))
    assert model.rate_ is None
    assert not (model.graph_.directed & ~np.eye(5, dtype=bool)).any()


def test_a_common_drift_gives_no_dense_bold_graph():
    rng = np.random.default_rng(0)
    drift = np.tile(np.linspace(-3, 3, 300), 5)[:, None]
    graph = cn.BoldNetwork().fit(independent_series(rng, 1500, 8, 0.5) + drift, groups=np.repeat(range(5), 300)).graph_
    assert len(links(graph)) <= 1


def test_bold_chains_are_found_and_oriented_whatever_the_column_order():
    X = pd.DataFrame(np.concatenate([bold_series(CHAIN, 400, seed=seed) for seed in range(10)]), columns=list("abcd"))
    groups = np.repeat(range(10), 400)
    stability = cn.edge_stability(cn.BoldNetwork(), X[list("cadb")], groups)
    edges = stability.to_frame().sort_values("source")
    assert edges.to_numpy().tolist() == [[a, b, "directed", 1, 1] for a, b in ["ab", "bc", "cd"]]


def test_gaussian_links_stay_undecided_unless_one_end_is_a_stimulus():
    rng, groups = np.random.default_rng(0), np.repeat(range(5), 400)
    studies = [independent_series(rng, 2000, 2, 0.5) @ [[1, 0.6], [0, 1]] for _ in range(100)]
    graphs = [cn.BoldNetwork().fit(X, groups=groups).graph_ for X in studies]
    assert np.mean([graph.undirected[0, 1] for graph in graphs]) >= 0.95
    assert cn.BoldNetwork(exogenous=[1]).fit(studies[0], groups=groups).graph_ == cn.Graph([[0, 0], [1, 0]])


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_bad_series_are_refused_by_name(learner):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    for message, table in {
        "'c' is constant": X.assign(c=1.0),
        "linearly dependent": X.assign(c=X["a"]),
        "needs": X[:20],
    }.items():
        with pytest.raises(cn.InputError, match=message):
            learner.fit(table)
