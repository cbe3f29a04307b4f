# Laid over compose.yaml, gives the torch tools CUDA and a GPU.
# Needs the NVIDIA Container Toolkit.

x-gpu: &gpu
  build:
    args: {STACK: cuda}
  deploy: &deploy
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  tool: {deploy: *deploy}
  audiobox: {<<: *gpu, image: "multiref-compass/audiobox:cuda"}
  dover: {<<: *gpu, image: "multiref-compass/dover:cuda"}
  entity: {<<: *gpu, image: "multiref-compass/entity:cuda"}
  local_judge: {<<: *gpu, image: "multiref-compass/local_judge:cuda"}
  speaker: {<<: *gpu, image: "multiref-compass/speaker:cuda"}
  syncnet: {<<: *gpu, image: "multiref-compass/syncnet:cuda"}
  whisper: {<<: *gpu, image: "multiref-compass/whisper:cuda"}
