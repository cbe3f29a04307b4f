# A judge of your own on a GPU, served by vLLM, and the runner beside it:
#
#   DATA=$PWD/examples CSV=demo.csv docker compose -f compose/self-hosted-judge.yaml run --rm runner
#
# The run folder is outputs/self-hosted. The runner builds its tools with the venv runtime.

services:
  vllm:
    image: vllm/vllm-openai
    command: ["--model", "${JUDGE_MODEL:-Qwen/Qwen3-VL-8B-Instruct}", "--max-model-len", "32768"]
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
        BASE: "${BASE:-python:3.11-slim-bookworm}"
    depends_on:
      vllm: {condition: service_healthy}
    volumes:
      - "${DATA:-../examples}:/data:ro"
      - "../outputs:/outputs"
      - "cache:/cache"
    command:
      - evaluate
      - --input=/data/${CSV:-demo.csv}
      - --output=/outputs/self-hosted
      - --profile=${PROFILE:-lite}
      - --runtime=venv
      - --judge=openai:${JUDGE_MODEL:-Qwen/Qwen3-VL-8B-Instruct}
      - --judge-base-url=http://vllm:8000/v1

volumes:
  hub: {}
  cache: {}
