import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import FastICA

import causalneuro as cn
from scenarios import amari_error, confounded_sources


def test_sources_are_found_under_confounding_that_defeats_pooled_ica():
    X, groups, mixing = confounded_sources(0, confounding=1.5)
    robust = cn.CoroICA(partition_size=500).fit(X, groups=groups)
    assert robust.converged_
    assert amari_error(robust.components_, mixing) < 0.03
    assert amari_error(FastICA(random_state=0, tol=1e-2).fit(X).components_, mixing) > 0.1
    assert_allclose(robust.inverse_transform(robust.transform(X)), X, atol=1e-8)


def test_channel_order_and_units_change_nothing():
    X, groups, _ = confounded_sources(1)
    one, other = (cn.CoroICA().fit(data, groups=groups) for data in (X, 1e-6 * X[:, ::-1]))
    assert_allclose(other.mixing_[::-1] * 1e6, one.mixing_, atol=1e-2)


def test_average_referenced_data_are_unmixed_at_their_rank():
    X, groups, _ = confounded_sources(2)
    X -= X.mean(axis=1, keepdims=True)
    ica = cn.CoroICA().fit(X, groups=groups)
    assert ica.components_.shape == (7, 8)
    assert np.linalg.cond(ica.components_) < 1e3
    with pytest.raises(cn.InputError, match="rank 7"):
        cn.CoroICA(8).fit(X, groups=groups)


@pytest.mark.parametrize("n_components", [None, 5])
def test_it_becomes_a_working_mne_ica(tmp_path, n_components):
    X, groups, _ = confounded_sources(3)
    X = 1e-5 * X + 1e-4
    raw = mne.io.RawArray(X.T, mne.create_info(8, 100.0, "eeg"), verbose="error")
    fitted = cn.CoroICA(n_components).fit(X, groups=groups)
    fitted.to_mne(raw.info).save(tmp_path / "coro-ica.fif", verbose="error")
    ica = mne.preprocessing.read_ica(tmp_path / "coro-ica.fif", verbose="error")
    assert_allclose(ica.get_sources(raw).get_data().T, fitted.transform(X), atol=1e-6)
    assert_allclose(ica.apply(raw.copy(), verbose="error").get_data(), X.T, atol=1e-12)
    assert_allclose(ica.get_components(), fitted.mixing_, atol=1e-12)


def test_groups_and_enough_partitions_are_required():
    X, groups, _ = confounded_sources(0)
    with pytest.raises(cn.InputError, match="needs environments"):
        cn.CoroICA().fit(X)
    with pytest.raises(cn.InputError, match="too few"):
        cn.CoroICA(partition_size=10**6).fit(X, groups=groups)
