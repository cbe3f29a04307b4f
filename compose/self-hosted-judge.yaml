# A judge of your own on a GPU, served by vLLM, and the runner beside it:
#
#   DATA=$PWD/examples CSV=demo.csv docker compose -f compose/self-hosted-judge.yaml run --rm runner
#
# The run folder is outputs/self-hosted. The runner builds its tools with the venv runtime.
# PROFILE and METRICS choose what is scored. BASE names another base image, and proxies and mirrors
# are taken from your environment (docs/runtimes.md).
#
# VLLM_TAG is the image's tag; those without -cu129 need driver 580. JUDGE_CONTEXT must hold
# JUDGE_MAX_IMAGES pictures and a reply of 8,192 tokens: 20 fit 32,768 with five references.
# The default model probably needs a card of 40 GB.

x-downloads: &downloads
  HTTP_PROXY:
  HTTPS_PROXY:
  http_proxy:
  https_proxy:
  PIP_INDEX_URL:
  NO_PROXY: "vllm,${NO_PROXY:-}"  # the judge is not behind the proxy
  no_proxy: "vllm,${no_proxy:-},${NO_PROXY:-}"

services:
  vllm:
    image: vllm/vllm-openai:${VLLM_TAG:-v0.20.0-cu129}
    command:
      - ${JUDGE_MODEL:-Qwen/Qwen3-VL-8B-Instruct}
      - --max-model-len
      - "${JUDGE_CONTEXT:-32768}"
      - --limit-mm-per-prompt.video  # clips arrive as frames, so no memory is set aside for video
      - "0"
    ipc: host
    volumes: ["hub:/root/.cache/huggingface"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://localhost:8000/health"]
      interval: 10s
      retries: 180

  runner:
    build:
      context: ..
      dockerfile: compose/runner.Dockerfile
      network: host
      args:
        <<: *downloads
        BASE: "${BASE:-python:3.11-slim-bookworm}"
    depends_on:
      vllm: {condition: service_healthy}
    security_opt: ["label=disable"]  # or SELinux would deny DATA and the outputs
    environment:
      <<: *downloads
      ALL_PROXY:
      CONDA_CHANNEL_ALIAS:
      HF_ENDPOINT:
    volumes:
      - "${DATA:-../examples}:/data:ro"
      - "../outputs:/outputs"
      - "cache:/cache"
    command:
      - evaluate
      - --input=/data/${CSV:-demo.csv}
      - --output=/outputs/self-hosted
      - --profile=${PROFILE:-lite}
      - --metrics=${METRICS:-all}
      - --runtime=venv
      - --judge=openai:${JUDGE_MODEL:-Qwen/Qwen3-VL-8B-Instruct}
      - --judge-base-url=http://vllm:8000/v1
      - --judge-max-images=${JUDGE_MAX_IMAGES:-20}

volumes:
  hub: {}
  cache: {}
