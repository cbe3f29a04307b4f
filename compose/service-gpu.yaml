# Laid over service.yaml, gives the reward service the GPUs. Needs the NVIDIA Container Toolkit.

services:
  rewards:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
