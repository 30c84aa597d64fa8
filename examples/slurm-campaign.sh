#!/bin/bash
# Submits a campaign to Slurm as a job array, and a job that merges the shards when they have all ended.
#
#   slurm-campaign.sh STORE SHARDS MINUTES [FLAGS OF shakedown fuzz...]
#   slurm-campaign.sh nightly 64 120 --target build/bin/mlir-opt --seeds mlir/test
#
# Every node must see this folder, the store and the target. Run it again to go on from what was found and learned.
# sbatch takes a partition or an account from SBATCH_PARTITION and SBATCH_ACCOUNT.
set -euo pipefail

if (($# < 3)); then
  echo "usage: $0 STORE SHARDS MINUTES [FLAGS OF shakedown fuzz...]" >&2
  exit 2
fi
store=$(realpath -m -- "$1") shards=$2 minutes=$3
shift 3
shakedown=$(command -v "${SHAKEDOWN:-shakedown}") || { echo "shakedown is not on PATH; set SHAKEDOWN" >&2; exit 2; }
work=$store.shards
mkdir -p "$work"

# Each shard writes a store of its own, so no lock is held across nodes. It starts from the merged store, for its
# marks and its corpus. Slurm's warning before the time limit, SIGTERM, ends a campaign in good order.
array=$(sbatch --parsable --job-name=shakedown --array="1-$shards" --time="$((minutes + 10))" \
  --cpus-per-task="${CPUS:-1}" --mem-per-cpu="${MEMORY:-3G}" --signal=B:TERM@60 --output="$work/%a.log" \
  /dev/stdin "$shakedown" "$store" "$shards" "$minutes" "$@" <<'SHARD'
#!/bin/bash
set -eu
shakedown=$1 store=$2 shards=$3 minutes=$4 own=$2.shards/store-$SLURM_ARRAY_TASK_ID
shift 4
if [ -d "$store" ]; then "$shakedown" merge "$store" --store "$own"; fi
exec "$shakedown" fuzz --store "$own" --shard "$SLURM_ARRAY_TASK_ID/$shards" --time "${minutes}m" \
  --jobs "$SLURM_CPUS_PER_TASK" "$@"
SHARD
)

# "afterany", because a shard that was killed still holds all that it found.
merge=$(sbatch --parsable --job-name=shakedown-merge --dependency="afterany:${array%%;*}" --time=60 \
  --mem="${MEMORY:-3G}" --output="$work/merge.log" /dev/stdin "$shakedown" "$store" <<'MERGE'
#!/bin/bash
set -eu
"$1" merge "$2".shards/store-* --store "$2"
"$1" report --store "$2" -o "$2.html"
MERGE
)
echo "Shards: job $array. Merge: job $merge, which writes $store and $store.html. Logs are in $work."
