# GridCost in production. It needs two secrets in .env; see docs/deployment.md.
name: gridcost

# A process is healthy while it gets its work done. Each notes that in PostgreSQL.
x-healthcheck: &healthcheck
  interval: 30s
  timeout: 20s
  start_period: 1m

x-logging: &logging
  driver: local # It rotates, which the default driver does not.

x-gridcost: &gridcost
  build: .
  init: true
  restart: unless-stopped
  logging: *logging
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgresql://gridcost@postgres/gridcost
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 32}
    REDIS_URL: redis://redis
    GRIDCOST_SECRET_KEY: ${GRIDCOST_SECRET_KEY:?set it in .env, to the output of openssl rand -hex 32}
    GRIDCOST_GOOGLE_CREDENTIALS: ${GRIDCOST_GOOGLE_CREDENTIALS:-}
    GRIDCOST_LOG_LEVEL: ${GRIDCOST_LOG_LEVEL:-}
    GRIDCOST_OIDC_ISSUER: ${GRIDCOST_OIDC_ISSUER:-}
    GRIDCOST_OIDC_CLIENT_ID: ${GRIDCOST_OIDC_CLIENT_ID:-}
    GRIDCOST_OIDC_CLIENT_SECRET: ${GRIDCOST_OIDC_CLIENT_SECRET:-}
    GRIDCOST_OIDC_SCOPES: ${GRIDCOST_OIDC_SCOPES:-}
    GRIDCOST_OIDC_GROUPS_CLAIM: ${GRIDCOST_OIDC_GROUPS_CLAIM:-}
    GRIDCOST_URL: ${GRIDCOST_URL:-http://127.0.0.1:8000}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  web:
    <<: *gridcost
    command: gunicorn --config=python:gridcost.site.gunicorn --bind=0.0.0.0:8000
    ports: ["127.0.0.1:8000:8000"] # For a proxy on this machine, which adds TLS.
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *gridcost
    command: celery --quiet --app=gridcost.site.celery worker --queues=default --concurrency=3
    healthcheck: {<<: *healthcheck, test: gridcost health worker}

  telemetry-worker:
    <<: *gridcost
    command: celery --quiet --app=gridcost.site.celery worker --queues=telemetry --concurrency=2
    healthcheck: {<<: *healthcheck, test: gridcost health telemetry-worker}

  collectors-worker:
    <<: *gridcost
    command: celery --quiet --app=gridcost.site.celery worker --queues=collectors --pool=threads --concurrency=16
    healthcheck: {<<: *healthcheck, test: gridcost health collectors-worker}

  beat:
    <<: *gridcost
    command: celery --quiet --app=gridcost.site.celery beat
    healthcheck: {<<: *healthcheck, test: gridcost health beat}

  dispatcher:
    <<: *gridcost
    command: gridcost dispatch
    healthcheck: {<<: *healthcheck, test: gridcost health dispatcher}

  migrate:
    <<: *gridcost
    command: gridcost migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    command: postgres -c shared_buffers=1GB -c work_mem=32MB -c max_wal_size=4GB
    restart: unless-stopped
    logging: *logging
    shm_size: 1gb
    environment:
      POSTGRES_USER: gridcost
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: pg_isready --host=127.0.0.1 --username=gridcost
      interval: 5s
      start_period: 1m

  redis:
    image: valkey/valkey:9
    command: valkey-server --save "" # It carries only wake-ups, so it keeps nothing.
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: valkey-cli ping
      interval: 5s

volumes:
  postgres:
