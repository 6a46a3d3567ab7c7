ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python -m venv /opt/nocurl
WORKDIR /source
COPY . .
RUN /opt/nocurl/bin/pip install --no-cache-dir -c requirements.lock ".[postgres]"

FROM ${BASE}
# Group 0 is that of any other uid which a cluster may assign.
RUN useradd --uid 10001 --create-home nocurl \
    && install -d -o nocurl -g 0 -m 775 /data /var/cache/nocurl
COPY --from=build /opt/nocurl /opt/nocurl
ENV PATH=/opt/nocurl/bin:$PATH \
    NOCURL_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/var/cache/nocurl
USER 10001
WORKDIR /
RUN python -c "from nocurl_core.learn import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["nocurl", "serve", "--host", "0.0.0.0", "--port", "8000"]
