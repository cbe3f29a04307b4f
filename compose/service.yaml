# The reward service (docs/service.md), on port 8770 of this machine's loopback:
#
#   export MULTIREF_COMPASS_TOKEN=$(openssl rand -hex 32)
#   docker compose -f compose/service.yaml up --build
#
# PUBLISH=0.0.0.0 opens the port to other machines. PROFILE and METRICS choose what is served.
# It builds its tools with the venv runtime, into the volume, when the first clip comes. BASE names
# another base image, and proxies and mirrors are taken from your environment (docs/runtimes.md).
# Add `-f compose/service-gpu.yaml` for the GPUs.

x-downloads: &downloads
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  http_proxy:
  https_proxy:
  no_proxy:
  PIP_INDEX_URL:

services:
  rewards:
    build:
      context: ..
      dockerfile: compose/runner.Dockerfile
      network: host
      args:
        <<: *downloads
        BASE: "${BASE:-python:3.11-slim-bookworm}"
    hostname: rewards  # by which it knows the clips that it left when it was killed
    init: true
    cap_drop: [ALL]
    restart: unless-stopped  # with a paid judge, remove this: each start may spend --max-cost anew
    stop_grace_period: 2m  # for the calls under way
    ports: ["${PUBLISH:-127.0.0.1}:${PORT:-8770}:8770"]
    environment:
      <<: *downloads
      ALL_PROXY:
      CONDA_CHANNEL_ALIAS:
      HF_ENDPOINT:
      MULTIREF_COMPASS_TOKEN: "${MULTIREF_COMPASS_TOKEN:?set it to a secret of 16 or more characters}"
    volumes: ["cache:/cache"]
    command:
      - serve
      - --host=0.0.0.0
      - --profile=${PROFILE:-lite}
      - --metrics=${METRICS:-all}
      - --runtime=venv
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8770); c.request("GET", "/health"); exit(c.getresponse().status != 200)
      interval: 30s
      start_period: 10m  # the first start downloads the weights

volumes:
  cache: {}
