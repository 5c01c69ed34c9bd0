# shellcheck shell=bash
# What the spatial benchmarks share. Source it from the repository's root.
ninja -C build examples/zicount >&2
usage=$(mktemp)
trap 'rm -f "$usage"' EXIT

# Prints any log-likelihood, the CPU seconds and the peak megabytes of a whole command.
timed() {
    local loglik
    loglik=$(command time -o "$usage" -f '%U %S %M' build/examples/zicount "$@" --threads 1 --json |
        sed -n 's/.*"loglik": \([^,]*\),/\1/p')
    awk -v loglik="${loglik:--}" '{ print loglik, $1 + $2, $3 / 1024 }' "$usage"
}

ours() {
    timed fit "$@"
}

heading() {
    echo '| Fit | zicount, s | MB | Peer, s | Ratio | Log-likelihood | The peer'"'"'s |'
    echo '|---|--:|--:|--:|--:|--:|--:|'
}

# Takes a name, our three numbers, and the peer's log-likelihood and seconds.
row() {
    echo "$2 ${3:-- -}" | awk -v name="$1" '{
		known = $5 != "-"
		printf "| %s | %.2f | %.0f | %s | %s | %s | %s |\n", name, $2, $3, $5,
			known ? sprintf("%.1fx", $5 / $2) : "-", name ~ /INLA/ || $1 == "-" ? "-" : sprintf("%.5f", $1),
			name ~ /INLA/ ? "-" : $4
	}'
}
