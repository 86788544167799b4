#!/usr/bin/env bash
# Submits a census, a hunt or a whole search of a program as a Slurm job array, and a job that merges it into FOLDER/result.json.
#
#     recipes/slurm.sh FOLDER SHARDS COMMAND...
#     recipes/slurm.sh shards 16 census quadra --variant five --strategy greedy
#
# FOLDER and riffle must be on a file system that the nodes share. Choose a partition or a time
# limit with sbatch's own variables, such as SBATCH_PARTITION and SBATCH_TIMELIMIT. A census shard
# that was killed goes on from its checkpoint in FOLDER when it is submitted again.
set -euo pipefail

if (($# < 3)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 FOLDER SHARDS COMMAND..." >&2
    exit 2
fi
folder=$1 shards=$2
shift 2
mkdir -p -- "$folder"
cd -- "$folder"

array=$(sbatch --parsable --job-name riffle --array "1-$shards" --output '%a.log' \
    /dev/stdin "$shards" "$@" <<'TASK'
#!/bin/sh
shards=$1 number=$SLURM_ARRAY_TASK_ID
shift
case $1 in
check | test)
    # What follows `--` belongs to the program that is checked, so the flags go first.
    verb=$1 && shift
    set -- "$verb" --jobs "${SLURM_CPUS_PER_TASK:-1}" --json --shard "$number/$shards" "$@" ;;
*) set -- "$@" --jobs "${SLURM_CPUS_PER_TASK:-1}" --json --shard "$number/$shards" ;;
esac
exec riffle "$@" >"$number.json"
TASK
)

# A hunt that finds a violation exits with 1 and still has a result, so merge runs in any case.
sbatch --job-name riffle-merge --dependency "afterany:${array%%;*}" --output merge.log \
    --wrap "riffle merge \$(seq -f '%.0f.json' $shards) --json >result.json"
