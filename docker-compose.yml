# docker compose up                    the service, at http://127.0.0.1:8000
# docker compose up --scale worker=4   with more workers, which share the machine's cores
name: nocurl

x-nocurl: &nocurl
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-settings: &settings
  NOCURL_DATA_DIR: /data
  NOCURL_BROKER_URL: redis://redis:6379/0
  NOCURL_DATABASE_URL: postgresql://nocurl@postgres:5432/nocurl
  # Not in the address, where a character such as @ would need escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:-nocurl}

services:
  api:
    <<: *nocurl
    command: [nocurl, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      NOCURL_API_KEYS: ${NOCURL_API_KEYS:-}
      NOCURL_ALLOWED_HOSTS: ${NOCURL_ALLOWED_HOSTS:-}
      # Safe only because the port is published on loopback. Keys, if set, are still required.
      NOCURL_ALLOW_UNAUTHENTICATED: "true"
    ports:
      - 127.0.0.1:${NOCURL_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')
      interval: 10s
      timeout: 5s
      start_period: 2m

  worker:
    <<: *nocurl
    command: [nocurl, worker, --concurrency, "1"]
    environment:
      <<: *settings
      NOCURL_HEALTH_FILE: /tmp/nocurl-alive
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD-SHELL, find "$$NOCURL_HEALTH_FILE" -mmin -1 | grep -q .]
      interval: 10s
      timeout: 5s
      start_period: 2m

  redis:
    image: redis:7.4-alpine
    # Jobs are in the database. Redis holds nothing that must last.
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 3s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: nocurl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-nocurl}
      POSTGRES_DB: nocurl
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on its socket and then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, nocurl, -d, nocurl]
      interval: 5s
      timeout: 3s
      start_period: 1m

volumes:
  data:
  database:
