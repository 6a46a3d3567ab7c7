"""Run the main job through an installed nocurl: a table in over HTTP, its graph out."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from nocurl_core.client import Client
from nocurl_core.example import EXAMPLE_EDGES, example_csv
from nocurl_core.formats import FORMATS

Path("example.csv").write_bytes(example_csv())
command = [Path(sys.executable).with_name("nocurl"), "serve", "--demo", "--port", "0"]
settings = os.environ | {"NOCURL_DATA_DIR": str(Path("data").absolute())}
with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as service:
    try:
        addresses = (re.search(r"Explore it at (http://[0-9.:]+)", line) for line in service.stdout)
        url = next(filter(None, addresses))[1]
        with Client(url) as client:
            result = client.learn_dag("example.csv")
        found = {frozenset((edge.source, edge.target)) for edge in result.edges}
        assert found == {frozenset(edge[:2]) for edge in EXAMPLE_EDGES}, result
        assert all(map(result.export, FORMATS))
        for page in ("/", "/docs", "/openapi.json", "/metrics", "/static/js/main.js"):
            httpx.get(url + page).raise_for_status()
    finally:
        service.terminate()
print("The installed wheel learns the example's graph.")
