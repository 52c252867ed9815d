#!/bin/sh
# What `make demo` shows. Usage: demo.sh FOLDER, with opconv on the path. FOLDER must not exist yet.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
mkdir "$1"
cp -R "$examples/demo/split_gate" "$examples/../../samples" "$1"
cd "$1"

step() { printf '\n# %s\n' "$1"; }
show() { printf '$ %s\n' "$*"; "$@" 2>&1; }

step "Three formats are read into one schema."
show opconv to-canonical samples -o samples.jsonl
show head -n 1 samples.jsonl

step "SplitGate is an operator that opconv has never seen. Its own tiling code refuses one case."
show opconv lint split_gate || [ $? = 1 ]
show rm split_gate/tests/st/arch35/ttk_kernel_split_gate_tail.csv

step "Remove the duplicate."
show opconv dedup split_gate --write

step "Move the msOpST case to TTK. Its expectation function becomes the golden."
show opconv convert split_gate --from msopst --to ttk -o .
show rm split_gate/tests/st/msopst/SplitGate_case.json

step "The definition declares bfloat16, and no case has it. Fill that gap."
show opconv fill split_gate --to ttk -o .
show opconv coverage split_gate

step "Run all cases on the CPU. Only a device could be compared with SplitGate's golden, so its cases are 'checked'."
show opconv run split_gate samples --plugins
