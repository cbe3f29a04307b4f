# Every image as a service that reads requests on stdin (docs/contract.md):
#
#   DATA=$PWD/examples docker compose -f compose/compose.yaml run --rm -T audiobox < request.json
#
# DATA appears as /data, and MODELS, where weights are kept, as /models. BASE names another base
# image. Add `-f compose/gpu.yaml` for a GPU. The service `tool` runs the image that TOOL names,
# once `multiref-compass tools build --runtime docker` has built it, so a new tool needs no entry.

x-tool: &tool
  stdin_open: true
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["label=disable"]  # or SELinux would deny DATA
  tmpfs: ["/tmp:exec"]
  network_mode: host  # to fetch weights, and to reach a judge
  user: "${RUN_AS:-0:0}"
  volumes:
    - "${DATA:-../examples}:/data:ro"
    - "${MODELS:-models}:/models"

x-build: &build
  context: ..
  network: host
  args:
    BASE: "${BASE:-python:3.11-slim-bookworm}"
    PIP_INDEX_URL:
    CONDA_CHANNEL_ALIAS:
    HTTP_PROXY:
    HTTPS_PROXY:
    NO_PROXY:

services:
  tool:
    <<: *tool
    image: multiref-compass/${TOOL:-brisque}
    profiles: [by-name]  # it starts only when it is named
  audiobox:
    <<: *tool
    image: multiref-compass/audiobox
    build: {<<: *build, dockerfile: images/audiobox/Dockerfile}
  brisque:
    <<: *tool
    image: multiref-compass/brisque
    build: {<<: *build, dockerfile: images/brisque/Dockerfile}
  dover:
    <<: *tool
    image: multiref-compass/dover
    build: {<<: *build, dockerfile: images/dover/Dockerfile}
  entity:
    <<: *tool
    image: multiref-compass/entity
    build: {<<: *build, dockerfile: images/entity/Dockerfile}
  judge:
    <<: *tool
    image: multiref-compass/judge
    build: {<<: *build, dockerfile: images/judge/Dockerfile}
    environment: [GEMINI_API_KEY, OPENAI_API_KEY, MULTIREF_COMPASS_JUDGE_API_KEY]
  lips:
    <<: *tool
    image: multiref-compass/lips
    build: {<<: *build, dockerfile: images/lips/Dockerfile}
  local_judge:
    <<: *tool
    image: multiref-compass/local_judge
    build: {<<: *build, dockerfile: images/local_judge/Dockerfile}
  sounds:
    <<: *tool
    image: multiref-compass/sounds
    build: {<<: *build, dockerfile: images/sounds/Dockerfile}
  speaker:
    <<: *tool
    image: multiref-compass/speaker
    build: {<<: *build, dockerfile: images/speaker/Dockerfile}
  syncnet:
    <<: *tool
    image: multiref-compass/syncnet
    build: {<<: *build, dockerfile: images/syncnet/Dockerfile}
  whisper:
    <<: *tool
    image: multiref-compass/whisper
    build: {<<: *build, dockerfile: images/whisper/Dockerfile}

volumes:
  models: {}
