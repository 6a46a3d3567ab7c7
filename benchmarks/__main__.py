"""Run nocurl beside its peers, and rewrite the figures of docs/benchmarks.md."""

import argparse
import sys
import traceback
import warnings
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter

from benchmarks.report import publish
from benchmarks.service_servers import NotInstalledError
from benchmarks.trials import Setup
from nocurl_core.learn import warm_up

# Each is a generator of tables, targets and text.
SUITES = {
    "standard": "linear:standard",
    "wide": "linear:wide",
    "networks": "linear:networks",
    "phases": "phases:phases",
    "constants": "constants:constants",
    "paper": "published:paper",
    "experiment": "published:experiment",
    "everyday": "everyday:everyday",
    "tiers": "everyday:tiers",
    "hidden": "hidden:hidden",
    "pace": "everyday:pace",
    "additive": "realistic:additive",
    "mixed": "realistic:mixed",
    "categories": "categories:categories",
    "skew": "realistic:skew",
    "damage": "realistic:damage",
    "blanks": "strain:blanks",
    "deadlines": "strain:deadlines",
    "public": "realistic:public",
    "context": "dependent:context",
    "lags": "dependent:lags",
    "bootstrap": "confidence:bootstrap",
    "interventions": "confidence:interventions",
    "effects": "effects:effects",
    "dowhy": "effects:dowhy",
    "what-if": "effects:what_if",
    "explain": "incidents:explain",
    "gcm": "incidents:gcm",
    "check": "incidents:check",
    "streaming": "streaming:run",
    "latency": "interfaces:latency",
    "startup": "interfaces:startup",
    "features": "interfaces:features",
    "questions": "questions:questions",
    "workers": "service_scaling:run",
    "polling": "service_polling:run",
    "listing": "service_listing:run",
    "crowd": "service_crowd:run",
    "outages": "service_outages:run",
    "soak": "soak:run",
}
_NEED_DATA = {"tiers", "networks", "public", "interventions"}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default: all"
    )
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="the public data sets")
    parser.add_argument(
        "--quick", action="store_true", help="a few small runs on other seeds; writes nothing"
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"unknown suite {min(unknown)!r}; choose from {', '.join(SUITES)}")
    if options.data and not options.data.is_dir():
        parser.error(f"--data: {options.data} is not a folder")
    if not options.data and (blocked := _NEED_DATA & set(options.suites)):
        parser.error(f"the suite {min(blocked)} needs --data")

    warnings.filterwarnings("ignore", module="andrey|benchmarks.methods|castle|dagma|sklearn")
    warm_up()
    failed = []
    for suite in options.suites or SUITES:
        if suite in _NEED_DATA and not options.data:
            print(f"== {suite}: skipped, as it needs --data")
            continue
        try:
            _run(suite, Setup(options.quick, options.data))
        except NotInstalledError as program:
            print(f"== {suite}: skipped, as {program} is not installed")
        except Exception:
            # The other suites take long, and are still worth having.
            traceback.print_exc()
            failed.append(suite)
    return f"These suites failed: {', '.join(failed)}" if failed else 0


def _run(suite, setup):
    print(f"== {suite}", flush=True)
    start = perf_counter()
    items = list(resolve_name(f"benchmarks.{SUITES[suite]}")(setup))
    print(*items, f"== {suite} took {perf_counter() - start:.0f} s\n", sep="\n\n", flush=True)
    if not setup.quick:
        publish(suite, items, SUITES)


if __name__ == "__main__":
    sys.exit(main())
