//go:build linux

package cgroup

import (
	"slices"
	"testing"
)

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		membership, mounts string
		want               Group
	}{
		"v2": {
			"0::/user.slice/session-1.scope\n",
			"proc /proc proc rw 0 0\ncgroup2 /sys/fs/cgroup cgroup2 rw,nsdelegate 0 0\n",
			Group{{"/sys/fs/cgroup", "", "/sys/fs/cgroup/lab"}},
		},
		"hybrid": {
			"3:cpu,cpuacct:/job\n2:rdma:/\n1:name=systemd:/\n0::/job\n",
			"cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0\n" +
				"cgroup /sys/fs/cgroup/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0\n" +
				"cgroup /sys/fs/cgroup/systemd cgroup rw,xattr,name=systemd 0 0\n" +
				"cgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0\n",
			Group{
				{"/sys/fs/cgroup/cpu,cpuacct", "cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/job/lab"},
				{"/sys/fs/cgroup/systemd", "name=systemd", "/sys/fs/cgroup/systemd/lab"},
				{"/sys/fs/cgroup/unified", "", "/sys/fs/cgroup/unified/lab"},
			},
		},
	} {
		if got := plan(test.membership, test.mounts, "lab"); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
