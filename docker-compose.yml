# docker compose up                          the demo models, at http://localhost:8000
# ARTIFACTS=./artifacts docker compose up    your own
# See docs/how-to/deploy.md.
name: motionwire

services:
  motionwire:
    build: .
    # With no keys it is open, which is safe only on loopback and with no proxy in front.
    entrypoint:
      - sh
      - -c
      - '[ -n "$$MOTIONWIRE_API_KEYS$$MOTIONWIRE_OWNER_KEYS$$MOTIONWIRE_ALLOW_HOST" ] || export MOTIONWIRE_OPEN=1; exec motionwire serve ${ARTIFACTS:+/artifacts}'
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    environment:
      MOTIONWIRE_STORE: redis://redis
      MOTIONWIRE_API_KEYS:
      MOTIONWIRE_OWNER_KEYS:
      MOTIONWIRE_OPEN:
      MOTIONWIRE_ALLOW_HOST:
      MOTIONWIRE_ALLOW_ORIGIN:
      MOTIONWIRE_WORKERS:
    volumes:
      - ${ARTIFACTS:-empty}:/artifacts:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 15s
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy

  redis:
    image: redis:7-alpine
    # Each write reaches the disk before it is acknowledged, so a crash of the host loses none.
    command: redis-server --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    user: redis
    volumes:
      - redis:/data
    read_only: true
    cap_drop: [ALL]
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 60s
    restart: unless-stopped

volumes:
  redis:
  empty:
