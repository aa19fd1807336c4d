# Two replicas on PostgreSQL, behind a proxy with TLS. See docs/operation.md.
name: cubby

x-cubby: &cubby
  build: ..
  environment:
    DATABASE_PASSWORD: ${DATABASE_PASSWORD:?Put DATABASE_PASSWORD in deploy/.env}
  # One home, so that both have the same plugins, settings, secrets and audit log.
  volumes: ["home:/cubby"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true

x-replica: &replica
  <<: *cubby
  restart: unless-stopped
  # drain_delay, drain_timeout, and time to flush.
  stop_grace_period: 35s
  networks: [default, store]
  depends_on:
    settings: { condition: service_completed_successfully }
    postgres: { condition: service_healthy }

services:
  first: *replica
  second: *replica

  # Copied in, not mounted: `cubby add` and `cubby allow` replace the file.
  settings:
    <<: *cubby
    entrypoint: [sh, -c, "test -e /cubby/cubby.toml || cp /first.toml /cubby/cubby.toml"]
    volumes: ["home:/cubby", "./cubby.toml:/first.toml:ro"]
    network_mode: none

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cubby
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:-}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [store]
    healthcheck:
      # By TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cubby]
      interval: 2s
      retries: 30

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      SITE: ${SITE:-localhost}
    ports: ["${LISTEN:-127.0.0.1}:443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [first, second]

networks:
  store: { internal: true }

volumes:
  home:
  database:
  certificates:
