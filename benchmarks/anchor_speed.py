"""20 folds by 5 gammas, 50 variables, 10,000 rows; and agreement with ivmodels."""

import numpy as np
from ivmodels.models.anchor_regression import AnchorRegression as Peer

import causalneuro as cn
from harness import FIRST_SEED, table, timed

GAMMAS = (0.5, 1, 2, 8, 32)


def main():
    rng = np.random.default_rng(FIRST_SEED)
    groups, hidden = np.repeat(range(20), 500), rng.normal(size=10_000)
    X = rng.normal(size=(20, 50))[groups] + rng.normal(size=(10_000, 50)) + hidden[:, None]
    y = X @ rng.normal(size=50) + 3 * hidden + rng.normal(size=10_000)

    def peer_fit(gamma, train, **penalty):
        dummies = groups[train, None] == np.unique(groups[train])[1:]
        return Peer(gamma=gamma, **penalty).fit(X[train], y[train], Z=dummies.astype(float))

    def peer_errors():
        folds = [groups == group for group in range(20)]
        return [[np.mean((y[out] - peer_fit(gamma, ~out).predict(X[out])) ** 2) for gamma in GAMMAS] for out in folds]

    expected, peer_seconds = timed(peer_errors)
    errors, seconds = timed(lambda: cn.AnchorRegression(1, gammas=GAMMAS).fit(X, y, groups).held_out_errors(), 15)
    everything = np.ones(len(y), dtype=bool)
    gap = max(
        np.abs(cn.AnchorRegression(g).fit(X, y, groups).coef_ - peer_fit(g, everything).coef_).max() for g in GAMMAS
    )
    table(
        ["ivmodels, s", "AnchorRegression, s", "times faster", "largest gap in slopes", "in held-out errors"],
        [
            [
                f"{peer_seconds:.3g}",
                f"{seconds:.3g}",
                f"{peer_seconds / seconds:.0f}",
                f"{gap:.0e}",
                f"{np.abs(errors - np.array(expected)).max(axis=None):.0e}",
            ]
        ],
    )
