#!/bin/sh
# The commands that made the files of this folder: each whole census, and three small shards of it
# for `riffle report --check` to run again.
set -eu
cd "$(dirname "$0")"

for strategy in greedy patient; do
    for variant in five four; do
        riffle census quadra --variant $variant --strategy $strategy --json >$strategy-$variant.json
        for shard in 1/2000 1000/2000 2000/2000; do
            riffle census quadra --variant $variant --strategy $strategy --shard $shard --json
        done >$strategy-$variant-shards.jsonl
    done
done
