"""Small tables with units and times."""

import numpy as np
import pandas as pd


def stores(count=60, weeks=20, effect=0.0, seed=0):
    """Price and sales both follow the store's size. `effect` is that of price on sales."""
    rng = np.random.default_rng(seed)
    store, week = np.divmod(np.arange(count * weeks), weeks)
    size = rng.normal(0, 2, count)[store]
    price = size + rng.normal(size=len(store))
    sales = effect * price + 2 * size + rng.normal(size=len(store))
    date = pd.Timestamp("2025-01-06") + pd.to_timedelta(7 * week, "D")
    return pd.DataFrame({"store_id": store, "date": date, "price": price, "sales": sales})


def delayed(times, lag=1, seed=0):
    """`x` acts on `y`, `lag` rows later."""
    x, y = np.random.default_rng(seed).normal(size=(2, len(times)))
    y[lag:] += x[:-lag]
    return pd.DataFrame({"when": times, "x": x, "y": y})


def fading(rows, columns, memory, seed=0):
    noise = np.random.default_rng(seed).normal(size=(rows, columns))
    for row in range(1, rows):
        noise[row] += memory * noise[row - 1]
    return noise


def as_pandas(simulated):
    return pd.DataFrame(simulated.frame.to_dict(as_series=False))
