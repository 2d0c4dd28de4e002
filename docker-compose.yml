# `docker compose up` runs one service on SQLite, at http://127.0.0.1:8000.
# `docker compose up proxy` runs the `cluster` profile: replicas on PostgreSQL, at http://127.0.0.1:8080.

x-nearkin: &nearkin
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  nearkin:
    <<: *nearkin
    ports: ["127.0.0.1:8000:8000"]
    environment:
      NEARKIN_API_KEY: ${NEARKIN_API_KEY:-}
      NEARKIN_PREDICT_KEY: ${NEARKIN_PREDICT_KEY:-}
    volumes: ["data:/data"]
    tmpfs: [/tmp]

  replica:
    <<: *nearkin
    profiles: [cluster]
    deploy:
      replicas: 3
    environment:
      NEARKIN_API_KEY: ${NEARKIN_API_KEY:-}
      NEARKIN_PREDICT_KEY: ${NEARKIN_PREDICT_KEY:-}
      NEARKIN_DATABASE_URL: postgresql://nearkin@postgres/nearkin
      PGPASSWORD: ${POSTGRES_PASSWORD:-nearkin}
    tmpfs: [/tmp, "/data:uid=10001"]
    networks: [front, database]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17-bookworm
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: nearkin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-nearkin}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, nearkin]
      interval: 3s
      retries: 20

  proxy:
    image: nginx:1.28-alpine
    profiles: [cluster]
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    networks: [front]
    depends_on:
      replica:
        condition: service_healthy

networks:
  front:
  database:
    internal: true

volumes:
  data:
  postgres:
