#!/usr/bin/env bash
# Measures every figure in performance.md, in the order of that page. With arguments, it measures only the named parts.
# It takes about an hour on two cores, which should be idle. The traces lie in ../shared, beside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/tickwire" ./tools/tickwire

tickwire() { printf '\n$ tickwire %s\n' "$*" && "$work/tickwire" "$@"; }
peers() { go run -C tools/peers . "$@"; }
bench() { go test -run '^$' -timeout 60m -bench "$@"; }
crowd=(--param map=150 --param damage=0)

bits() {
	peers bits
	tickwire bench bitstream
}

transport() {
	for part in latency bulk overhead cpu memory; do peers "$part"; done
	bench 'Socket$' ./transport
	bench 'Socket$' -tags portable ./transport
	bench GSO ./transport
	bench Sleep ./internal/pace
	bench Network ./transport/netsim
}

traces() {
	tail -n +2 ../shared/traces/anchor.csv | while IFS=, read -r trace hz _ age _; do
		tickwire bench trace "../shared/traces/$trace.csv" --hz "$hz" --age "$age"
	done
	bench RoyaleRow ./tools/internal/bench
	bench Learner ./internal/codec
}

games() {
	TICKWIRE_LONG=1 go test -v -run 'Bots|Load' ./game/royale
	bench . ./game/royale
}

bandwidth() {
	time tickwire sim
	tickwire sim "${crowd[@]}"
	tickwire sim "${crowd[@]}" --duration 10s
	tickwire sim --bots 1000 --duration 15s
	tickwire sim --game arena --bots 10
}

scenes() {
	go build -o "$work/scenes" ./tools/examples/scenes
	for scene in '1 250 clean' '0 2000 clean' '0 2000 rtt=80ms,loss=2%' '0 100 clean 20' '2 100 clean 20'; do
		read -r kind bodies link rate <<<"$scene"
		local flags=(sim --bots 2 --duration 30s --param "scene=$kind" --param "bodies=$bodies" --link "$link" --tick-rate "${rate:-30}")
		printf '\n$ scenes %s\n' "${flags[*]}"
		"$work/scenes" "${flags[@]}" | grep -E '^(down_kbit_s|entity_error_m_p99|short_snapshots_pct)'
	done
	peers colyseus
	bench TenTimes -benchtime 5x ./tools/examples/scenes
}

server() {
	peers server
	peers server -players 100 -tick-rate 128
	bench 'Tick|RestingWorld' -benchtime 120x ./server
	for params in '' "${crowd[*]}"; do
		# shellcheck disable=SC2086 # the flags are words
		time taskset -c 0 "$work/tickwire" serve --listen 127.0.0.1:7777 --max-players 300 --tick-rate 30 --duration 11s $params >/dev/null 2>&1 &
		taskset -c 1 "$work/tickwire" bots 127.0.0.1:7777 --count 300 --duration 10s | grep -E '^(players_seen|snapshots_per_s)'
		wait
	done
	bench Crowd -benchtime 2x ./server
	bench Fog -benchtime 20x ./server
	bench ListLeftAlone ./tools/sim
}

matches() {
	peers matches
	peers rooms
	bench 'ManyMatches' -benchtime 3x ./server
	bench 'EmptyMatches|OpeningAMatch|MatchChurn' -benchtime 1x ./server
}

churn() {
	"$work/tickwire" serve --listen 127.0.0.1:7778 --max-players 110 --duration 8m5s >/dev/null 2>&1 &
	local serving=$!
	tickwire bots 127.0.0.1:7778 --churn 10s --duration 8m2s &
	for minute in 1 2 3 4 5 6 7 8; do
		sleep 60
		echo "after $minute min: $(grep VmRSS "/proc/$serving/status")"
	done
	wait
}

feel() {
	for link in clean wifi far rtt=150ms,jitter=10ms,loss=5% rtt=500ms satellite mobile awful ../shared/links/*.csv; do
		tickwire sim --link "$link"
	done
	for mode in none claim; do
		for link in clean far; do tickwire sim --link "$link" --hit-mode "$mode"; done
	done
}

sight() {
	for fog in 0 1; do tickwire sim --link far --param "fog=$fog"; done
	for link in clean far awful; do
		for others in false true; do
			printf '\n$ kickoff sim --link %s --no-prediction-of-others=%s\n' "$link" "$others"
			go run ./tools/examples/kickoff sim --bots 6 --link "$link" --no-prediction-of-others="$others" | grep '^contact'
		done
	done
}

recordings() {
	bench RecordingCPU -benchtime 12x ./tools/cli
	bench 'Verify|Seek|Play' ./tools/replay
}

captures() {
	TICKWIRE_KEEP=$work bench SummaryOf -benchtime 1x ./tools/internal/capture/dissect
	for file in minute gigabyte; do /usr/bin/time -f '%U s user, %S s system, %M KiB resident' "$work/tickwire" decode "$work/$file.pcapng" --summary --json >/dev/null; done
	go test -v -run Tcpdump ./tools/internal/capture/dissect
}

browser() {
	tickwire web build "$work/site"
	ls -l "$work"/site/*.gz
	bench . -benchtime 8x ./tools/web
}

engines() {
	TICKWIRE_ENGINES=1 bench Frame -benchtime 20x -p 1 ./tools/internal/generate/{c,csharp,godot}
}

swarm() {
	tickwire demo --out "$work/demo"
	for bots in 100 500 700 1000; do
		taskset -c 0 "$work/tickwire" serve --listen 127.0.0.1:7777 --max-players "$bots" --duration 9s >/dev/null 2>&1 &
		time taskset -c 1 "$work/tickwire" bots 127.0.0.1:7777 --count "$bots" --duration 8s
		wait
	done
	bench 'BotFrame|Prefetch' -benchtime 150x ./botclient
}

(($#)) || set -- bits transport traces games bandwidth scenes server matches churn feel sight recordings captures browser engines swarm
for part; do
	printf '\n== %s\n' "$part"
	"$part"
done
