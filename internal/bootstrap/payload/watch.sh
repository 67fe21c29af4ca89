#!/bin/sh
# This is put in front of run.sh. kubeadm waits minutes for a component that will never start, and then says
# only that it waited. So it is watched, and stopped once the cause is known.
#
# A check prints nothing, or its finding. That starts with [broken], or with [unreachable] if another attempt may help.

# Each needs the ones before it.
static_pods="etcd kube-apiserver kube-controller-manager kube-scheduler kube-vip"
bad_flag='^Error: (unknown flag|invalid argument .* flag)|^flag provided but not defined|^invalid (boolean )?value .* for (flag )?-'

# conceal comes before any line is cut or dropped, which could leave part of a secret that nothing recognises.
# Each line of the file private has a flag's name and the value that the user gave it.
conceal() {
	sed -e 's/-----BEGIN .*-----END [A-Z ]*-----/[removed]/' -e '/-----BEGIN /,/-----END /c[removed]' -e 's|://[^/ ]*@|://[removed]@|g' |
		awk 'BEGIN { while ((getline line <"private") > 0) { flag[++n] = substr(line, 1, index(line, " ") - 1); value[n] = substr(line, length(flag[n]) + 2) } }
		{
			for (i = 1; i <= n; i++) {
				for (kept = ""; (at = index($0, value[i])) > 0; $0 = substr($0, at + length(value[i])))
					kept = kept substr($0, 1, at - 1) "[value of --" flag[i] "]"
				$0 = kept $0
			}
			print
		}'
}

# last COUNT shows that many lines. The indent keeps the agent from taking one for a stage.
last() { conceal | tail -n "$1" | sed 's/^/  /'; }

# gist shows the last error without its wrappers, since the agent cuts a line short and the cause is at its end.
gist() {
	last 1 | sed -E -e 's/\\//g' -e 's/[^ ].*(skipping" err=|level=error msg=|\. Error: )//' -e 's/ \((UniqueName|UID): [^)]*\)//g' \
		-e 's/(rpc error: code = [A-Za-z]* desc =|failed to (pull and unpack image|pull image|resolve reference) [^ ]*|failed to resolve image:) //g'
}

unit_lines() { journalctl --unit "$1" --lines 200 --output cat --no-pager 2>/dev/null; }

show_unit() {
	echo "Last lines of the journal of $1:"
	unit_lines "$1" | last 10
}

new_lines() { journalctl --unit "$1" --since "@$(cat began)" --output cat --no-pager 2>/dev/null; }

kubelet_is_configured() (cd /var/lib/kubelet 2>/dev/null && [ -e config.yaml ])

# restarts POD prints nothing for one that has not started. The kubelet numbers a container's logs by its restarts.
restarts() (
	cd /var/log/pods 2>/dev/null || exit 0
	printf '%s\n' "kube-system_$1-"*/"$1"/*.log | sed -n 's|.*/\([0-9][0-9]*\)\.log$|\1|p' | sort -n | tail -n 1
)

# pod_lines POD RUN drops what the runtime puts before each line, and joins the lines that it has split.
pod_lines() (
	cd /var/log/pods 2>/dev/null || exit 0
	cat "kube-system_$1-"*/"$1/$2.log" 2>/dev/null | awk '{ end = $3 == "P" ? "" : "\n"; sub(/^[^ ]* [^ ]* [^ ]* ?/, ""); printf "%s%s", $0, end }'
)

# complaints POD are the kubelet's reasons for not starting it.
complaints() {
	new_lines kubelet | grep -F "$1-$(cat name)" |
		grep -E 'with (ErrImagePull|InvalidImageName|(CreatePodSandbox|CreateContainer|CreateContainerConfig|RunContainer)Error)|MountVolume.SetUp failed'
}

# show_pod POD RUN puts a panic's reason first, which its stack would push out of sight.
show_pod() {
	echo "Last lines of $1:"
	pod_lines "$1" "$2" | grep -E '^(panic|fatal error): ' | last 1
	pod_lines "$1" "$2" | last 10
	complaints "$1" | gist
}

# blame_fetch FILE FINDING prefers a name that did not resolve.
blame_fetch() {
	host=$(sed -n 's/.*tcp: lookup \([A-Za-z0-9._-]*\).*/\1/p' "$1" | tail -n 1)
	if [ -n "$host" ]; then
		echo "[unreachable] the name $host does not resolve on the node; check network.dns"
	else
		echo "$2"
	fi
	gist <"$1"
}

# unexcused NAME RESTARTS prints how many have come since the last that had a good reason.
unexcused() { echo $(($2 - $(cat "excused-$1" 2>/dev/null || echo 0))); }

excuse() { echo "$2" >"excused-$1"; }

unit_restarts() { systemctl show --property NRestarts --value "$1" 2>/dev/null | grep -x '[0-9][0-9]*' || echo 0; }

check_unit() {
	count=$(unit_restarts "$1")
	# Starting a unit by hand resets the count. A packaged kubelet crashes until kubeadm has configured it.
	if [ "$(unexcused "$1" "$count")" -lt 0 ] || { [ "$1" = kubelet ] && ! kubelet_is_configured; }; then
		excuse "$1" "$count"
	elif [ "$(unexcused "$1" "$count")" -ge 3 ]; then
		echo "[broken] $1 keeps crashing"
		show_unit "$1"
	fi
}

# kubeadm's preflight has failed once it has tried an image five times, yet goes on to all the others.
# Later pulls may be for any pod of the cluster.
check_pulls() {
	! kubelet_is_configured || return 0
	new_lines containerd | awk '/PullImage [^ ]* failed/ { match($0, /PullImage [^ ]*/); if (++tries[substr($0, RSTART, RLENGTH)] == 5) print }' >pulls
	[ ! -s pulls ] || blame_fetch pulls "[unreachable] an image cannot be pulled"
}

answers() { curl --silent --fail --output /dev/null --max-time 2 --noproxy '*' --globoff "$@"; }

# could_run POD fails while what it needs is not there, when a crash is an ordinary part of the start.
could_run() {
	case $1 in
	etcd) ;;
	kube-apiserver) answers "$(cd /etc/kubernetes/manifests && sed -n 's/.*--listen-metrics-urls=\([^,]*\).*/\1/p' etcd.yaml)/health" ;;
	*) answers --cacert /etc/kubernetes/pki/ca.crt --connect-to "::$(bracketed "$(cat address)"):" https://kubernetes:6443/readyz ;;
	esac
}

bracketed() {
	case $1 in
	*:*) echo "[$1]" ;;
	*) echo "$1" ;;
	esac
}

check_unstarted() {
	complaints "$1" >reasons
	[ "$(grep -c '' reasons)" -ge 3 ] || return 0
	# Some are retried three times in as many seconds, so they must also last.
	echo >>"stuck-$1"
	[ "$(grep -c '' "stuck-$1")" -ge 5 ] || return 0
	if grep -qi 'pull' reasons; then
		blame_fetch reasons "[unreachable] an image for $1 cannot be pulled"
	else
		blame_fetch reasons "[broken] the kubelet cannot start $1"
	fi
}

check_pod() {
	count=$(restarts "$1")
	if [ -z "$count" ]; then
		! (cd /etc/kubernetes/manifests 2>/dev/null && [ -e "$1.yaml" ]) || check_unstarted "$1"
	elif pod_lines "$1" "$count" | grep -E "$bad_flag" >refusal; then
		echo "[broken] $1 refuses one of its flags"
		last 1 <refusal
	elif [ "$(unexcused "$1" "$count")" -le 0 ]; then
		return 0
	elif ! could_run "$1" || pod_lines "$1" $((count - 1)) | tail -n 5 | grep -qiE 'lead[a-z ]* lost|lost lead'; then
		# A lease is lost whenever a busy machine stalls.
		excuse "$1" "$count"
	elif [ "$(unexcused "$1" "$count")" -ge 3 ]; then
		echo "[broken] $1 keeps crashing"
		show_pod "$1" $((count - 1))
	fi
}

# diagnose leaves the first finding in the file of that name, and fails if there is none.
diagnose() (
	set +e
	found() { "$@" >finding.new 2>/dev/null; [ -s finding.new ] && mv finding.new finding; }
	found check_unit containerd || found check_pulls || found check_unit kubelet && exit
	for pod in $static_pods; do found check_pod "$pod" && exit; done
	exit 1
)

# explain is for a kubeadm that has given up by itself.
explain() (
	set +e
	if ! systemctl is-active --quiet containerd; then
		echo "[broken] containerd does not run"
		show_unit containerd
		exit
	fi
	unit_lines containerd | grep -E 'failed to load plugin.*io\.containerd\.(grpc\.v1\.)?cri' | last 1
	for pod in $static_pods; do
		count=$(restarts "$pod")
		[ "${count:-0}" -gt 0 ] && show_pod "$pod" $((count - 1)) && break
	done
	show_unit kubelet
)

# watched COMMAND runs it, and says why if it fails.
watched() {
	date +%s >began
	for unit in containerd kubelet; do excuse "$unit" "$(unit_restarts "$unit")"; done
	"$@" &
	subject=$!
	{
		# The trap lets a look that is under way end first.
		trap exit TERM
		while kill -0 "$subject"; do
			sleep 3 &
			wait $!
			! diagnose || kill "$subject"
		done
	} >/dev/null 2>&1 &
	watcher=$!
	status=0
	wait "$subject" 2>/dev/null || status=$?
	{ kill "$watcher" && wait "$watcher"; } 2>/dev/null || true
	[ "$status" -ne 0 ] || return 0
	if [ -e finding ] || diagnose; then cat finding; else explain; fi
	exit 1
}

# await_endpoint gives a new balancer's name time to spread.
await_endpoint() {
	host=$(cd /etc/slipway && sed -n 's|^ *server: https://\([A-Za-z0-9._-]*\).*|\1|p' discovery.conf)
	case $host in
	*[!0-9.]*) ;;
	*) return 0 ;;
	esac
	echo "[resolve-endpoint] Looking up $host"
	deadline=$(($(date +%s) + 90))
	until getent ahosts "$host" >/dev/null; do
		[ "$(date +%s)" -lt "$deadline" ] || fail "[broken] the endpoint's name $host does not resolve on the node; check network.dns, and that the name has a record"
		sleep 2
	done
}
