#!/usr/bin/env bash
# sbatch examples/slurm.sbatch clips.csv
# When every task is done: multiref-compass merge shards/* --output run
#SBATCH --job-name=multiref-compass
#SBATCH --array=1-8
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue

# MULTIREF_COMPASS_CACHE_ROOT must name shared storage that holds the images and the weights
# (`multiref-compass tools export`). A task that is requeued resumes from the results there.
: "${MULTIREF_COMPASS_CACHE_ROOT:?}"
shards=8  # as in --array; keep it when you submit only some tasks again

exec multiref-compass evaluate --input "$1" --output "shards/$SLURM_ARRAY_TASK_ID" \
  --shard "$SLURM_ARRAY_TASK_ID/$shards" --runtime apptainer --gpus all
