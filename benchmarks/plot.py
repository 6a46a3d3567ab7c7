"""The picture of time against errors."""

from io import BytesIO
from math import ceil

from matplotlib.figure import Figure

from benchmarks.report import PAGE

_IMAGE = "images/time-against-errors.png"
# Told apart by shape as well as by colour.
_STYLES = [
    {"marker": "o", "color": "#0072b2", "markersize": 10},
    {"marker": "o", "color": "#0072b2", "markersize": 10, "fillstyle": "none"},
    {"marker": "s", "color": "#d55e00"},
    {"marker": "s", "color": "#d55e00", "fillstyle": "none"},
    {"marker": "^", "color": "#009e73"},
    {"marker": "D", "color": "#cc79a7"},
    {"marker": "v", "color": "#555555"},
]


def time_against_errors(trials_of, keep):
    """Draw a panel for each kind of problem, save it if `keep`, and return its Markdown."""
    figure = Figure(figsize=(10, 6.2), layout="constrained")
    panels = figure.subplots(ceil(len(trials_of) / 3), 3, sharex=True, sharey=True).ravel()
    for panel, (label, trials) in zip(panels, trials_of.items(), strict=False):
        for trial, style in zip(trials, _STYLES, strict=True):
            panel.plot(trial.seconds, trial.errors, linestyle="", label=trial.method.name, **style)
        panel.set(title=label, xscale="log")
        panel.set_yscale("symlog", linthresh=1, linscale=0.5)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.grid(alpha=0.25)
    most = max(trial.errors for trials in trials_of.values() for trial in trials if trial.runs)
    panels[0].set_ylim(-0.2, 2 * most + 1)
    figure.supxlabel("seconds (lower left is best)")
    figure.supylabel("mean errors")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    (PAGE.parent / _IMAGE).parent.mkdir(exist_ok=True)
    figure.savefig(PAGE.parent / _IMAGE if keep else BytesIO(), dpi=110)
    return f"![Time against errors for each method and problem]({_IMAGE})"
