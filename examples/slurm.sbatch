#!/usr/bin/env bash
# sbatch examples/slurm.sbatch --input clips.csv [any other flag of evaluate]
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
: "${MULTIREF_COMPASS_CACHE_ROOT:?export it before sbatch, as a folder that every node sees}"
shards=8  # as in --array; keep it when you submit only some tasks again

exec multiref-compass evaluate --runtime apptainer --gpus all "$@" \
  --shard "$SLURM_ARRAY_TASK_ID/$shards" --output "shards/$SLURM_ARRAY_TASK_ID"
