"""Generated tables with known graphs: plots in greenhouses, and the weeks of a chain of stores."""

from datetime import date, timedelta
from math import exp, pi, sin
from random import Random
from typing import NamedTuple

_ROWS = 1000


class _Equation(NamedTuple):
    mean: float
    noise: float
    decimals: int
    causes: dict[str, float]


# Causes come before their effects. The data can tell every direction except that of
# sunlight → outside_temp, so the example shows an open edge too.
_EQUATIONS = {
    "sunlight": _Equation(420, 95, 0, {}),  # W/m²
    "outside_temp": _Equation(12, 3, 1, {"sunlight": 0.02}),  # °C
    "heating": _Equation(18, 4, 1, {}),  # kW
    "watering": _Equation(5, 1.1, 2, {}),  # litres a day
    "air_temp": _Equation(23, 1.3, 1, {"sunlight": 0.012, "outside_temp": 0.4, "heating": 0.35}),
    "soil_moisture": _Equation(38, 3, 1, {"watering": 4.0, "air_temp": -0.9}),  # %
    "humidity": _Equation(66, 3.5, 1, {"soil_moisture": 0.6, "air_temp": -1.2}),  # %
    "growth": _Equation(52, 5, 1, {"sunlight": 0.06, "soil_moisture": 0.8}),  # mm a week
    "mildew": _Equation(14, 2.2, 1, {"humidity": 0.35}),  # % of leaves
    "harvest": _Equation(31, 2, 2, {"growth": 0.4, "mildew": -0.55}),  # kg
}

EXAMPLE_EDGES = [
    (cause, name) for name, equation in _EQUATIONS.items() for cause in equation.causes
]


def example_csv() -> bytes:
    """The example table, the same at every call. Its true graph is `EXAMPLE_EDGES`."""
    random = Random(1)
    lines = [",".join(_EQUATIONS)]
    for _ in range(_ROWS):
        deviations: dict[str, float] = {}
        cells = []
        for name, (mean, noise, decimals, causes) in _EQUATIONS.items():
            caused = sum(weight * deviations[cause] for cause, weight in causes.items())
            deviations[name] = caused + random.gauss(0, noise)
            cells.append(f"{mean + deviations[name]:.{decimals}f}")
        lines.append(",".join(cells))
    return ("\n".join(lines) + "\n").encode()


STORE_EDGES = [
    ("ads", "visits"),
    ("rain", "visits"),
    ("visits", "sales"),
    ("price", "sales"),
    ("sales", "sold_out"),
    ("stock", "sold_out"),
]


def stores_csv() -> bytes:
    """Two years of 40 stores, the same at every call. Its true graph is `STORE_EDGES`.

    Large stores charge, advertise, stock and sell more, and the season moves rain and visits, so
    columns that have no effect on each other still go together.
    """
    random = Random(1)
    lines = ["store,week,price,ads,rain,stock,visits,sales,sold_out"]
    for store in range(1, 41):
        size = random.gauss(0, 0.4)
        for week in range(104):
            season = sin(2 * pi * week / 52)
            price, ads, rain, stock, *noise = (random.gauss(0, 1) for _ in range(7))
            rain += season
            visits = 0.15 * ads - 0.1 * rain + 0.25 * season + 0.15 * noise[0]
            sales = visits - 0.15 * price + 0.15 * noise[1]
            cells = (
                f"S{store:02}",
                date(2024, 1, 1) + timedelta(weeks=week),
                f"{10 + 2 * size + 0.6 * price:.2f}",
                f"{300 * exp(size + 0.6 * ads):.0f}",
                f"{30 + 6 * rain:.1f}",
                f"{900 + 400 * size + 80 * stock:.0f}",
                f"{2000 * exp(size + visits):.0f}",
                f"{5000 * exp(size + sales):.2f}",
                "yes" if 3 * sales - stock + noise[2] > 1.5 else "no",
            )
            lines.append(",".join(map(str, cells)))
    return ("\n".join(lines) + "\n").encode()
