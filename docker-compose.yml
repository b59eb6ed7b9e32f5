# Run `deploy/new-env https://your.name > .env` first. docs/deployment.md has the rest.
name: venire

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, so that logs cannot fill the disk

x-venire: &venire
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  env_file:
    - path: .env # model providers' keys, and any other variable of docs/commands.md
      required: false
  environment:
    VENIRE_HOME: /data
    VENIRE_URL: ${VENIRE_URL:?run deploy/new-env}
    VENIRE_SECRET_KEY: ${VENIRE_SECRET_KEY:?run deploy/new-env}
    VENIRE_UPGRADE_BACKUPS: ${VENIRE_UPGRADE_BACKUPS:-/backups}
    # What is written here beats `.env`, so each of these takes its value from there first.
    DATABASE_URL: ${DATABASE_URL:-postgres://venire:${POSTGRES_PASSWORD}@postgres:5432/venire}
    REDIS_URL: ${REDIS_URL:-redis://:${REDIS_PASSWORD}@redis:6379/0}
    VENIRE_S3_URL: ${VENIRE_S3_URL:-http://storage:8333/venire}
    NO_PROXY: storage,localhost,127.0.0.1,${NO_PROXY:-} # an HTTP_PROXY is for model providers
    VENIRE_S3_ACCESS_KEY: ${VENIRE_S3_ACCESS_KEY:?run deploy/new-env}
    VENIRE_S3_SECRET_KEY: ${VENIRE_S3_SECRET_KEY:?run deploy/new-env}
  volumes:
    - home:/data
    - backups:/backups
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    storage: {condition: service_healthy}

services:
  web:
    <<: *venire
    command: [venire, serve, --no-worker, --processes, "2", --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          from urllib.request import ProxyHandler, build_opener;
          build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 10s
      start_period: 1h # an upgrade backs up first

  worker:
    <<: *venire
    command: [venire, worker]
    cpu_shares: 100 # of 1024, so that it gives way to the web processes and the database
    healthcheck:
      test: [CMD, venire, doctor, workers]
      interval: 120s
      start_period: 60s

  scheduler:
    <<: *venire
    command: [venire, scheduler, --backups, /backups]
    cpu_shares: 100
    healthcheck:
      test: [CMD-SHELL, "find /backups -name 'venire-*.zip' -mtime -2 | grep -q ."]
      interval: 120s
      start_period: 1h

  postgres:
    <<: *service
    image: postgres:15-bookworm
    shm_size: 256mb
    environment:
      POSTGRES_USER: venire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-env}
    # Its log would otherwise quote the statement that failed, with people's answers in it.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, venire]
      interval: 5s
      start_period: 60s

  redis:
    <<: *service
    image: redis:7.0-bookworm
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/new-env}
    # It keeps nothing: a message only tells a worker to look at the database.
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --save
      - ""
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/new-env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  storage:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    environment:
      AWS_ACCESS_KEY_ID: ${VENIRE_S3_ACCESS_KEY:?run deploy/new-env}
      AWS_SECRET_ACCESS_KEY: ${VENIRE_S3_SECRET_KEY:?run deploy/new-env}
    # Only its S3 side asks for keys, so the rest stays inside the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=1000
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    volumes:
      - storage:/data
    healthcheck:
      test: [CMD, wget, -q, --proxy=off, -O, /dev/null, "http://127.0.0.1:8333/status"]
      interval: 5s
      start_period: 60s

  proxy:
    <<: *service
    image: caddy:2.11
    environment:
      VENIRE_URL: ${VENIRE_URL:?run deploy/new-env}
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, --proxy=off, -O, /dev/null, "http://127.0.0.1:2020/"]
      interval: 10s

volumes:
  home:
  backups:
  postgres:
  storage:
  certificates:
