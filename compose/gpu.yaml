# Laid over compose.yaml, gives the torch tools a GPU. Needs the NVIDIA Container Toolkit.

x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  audiobox: *gpu
  dover: *gpu
  entity: *gpu
  local_judge: *gpu
  speaker: *gpu
  syncnet: *gpu
  whisper: *gpu
