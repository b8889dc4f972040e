# Reads its settings from a .env file beside it. docs/deployment.md lists them.
x-skillreview: &skillreview
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://skillreview:${POSTGRES_PASSWORD:?}@postgres/skillreview
    CELERY_BROKER_URL: redis://redis
    SKILLREVIEW_URL: ${SKILLREVIEW_URL:?}
    SKILLREVIEW_SECRET_KEY: ${SKILLREVIEW_SECRET_KEY:?}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  volumes:
    - ${GIT_SSH_FOLDER:?}:/home/skillreview/.ssh:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *skillreview
    ports: ["127.0.0.1:8765:8765"]
  worker:
    <<: *skillreview
    command: [worker]
    deploy:
      replicas: 2
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: skillreview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=skillreview]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  database:
