#!/usr/bin/env bash
# Runs a census, a hunt or a whole search of a program in shards with GNU parallel, and prints the merged result as JSON.
#
#     recipes/parallel.sh FOLDER SHARDS COMMAND...
#     recipes/parallel.sh shards 16 census quadra --variant five --strategy greedy
#
# The command runs in FOLDER, so give a program or a manifest by its absolute path.
# Run it again after a failure or an interruption: finished shards are kept in FOLDER.
# For other machines, each with riffle on its PATH, set PARALLEL='--sshloginfile FILE'.
set -euo pipefail

if (($# < 3)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]] || (($2 < 2)); then
    echo "usage: $0 FOLDER SHARDS COMMAND... (with at least 2 shards)" >&2
    exit 2
fi
folder=$1 shards=$2
shift 2
mkdir -p -- "$folder"
cd -- "$folder"

# Each finished shard adds one line. A hunt that finds a violation exits with 1 and still has a
# result, so it is merge that judges whether all are there.
touch shards.json
sed '/"verdict":"incomplete"/d' shards.json >finished.json
mv finished.json shards.json

# Shards kept from another command would merge into a result that was not asked for. A command
# that finished none, such as a mistyped one, has left nothing to mix up.
command="$(printf '%q ' riffle "$@")--jobs 1 --json --shard {}/$shards"
if [[ $command == *' -- '* ]]; then
    # What follows `--` belongs to the program that is checked.
    command=$(printf '%q ' riffle "$@")
    command="${command%% -- *} --jobs 1 --json --shard {}/$shards -- ${command#* -- }"
fi
if [[ -s shards.json && -e command && $(<command) != "$command" ]]; then
    echo "$folder holds the shards of another command: $(<command)" >&2
    echo "name another folder, or delete this one" >&2
    exit 2
fi
echo "$command" >command

seq "$shards" | while read -r number; do
    grep -q "\"shard\":\"$number/$shards\"" shards.json || echo "$number"
done | parallel --no-run-if-empty "$command" >>shards.json || true

riffle merge shards.json --json
