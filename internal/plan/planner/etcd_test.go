package planner

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

func etcdTag(tag string) edit { return func(c *spec.Cluster) { c.ControlPlane.EtcdImageTag = tag } }

// runEtcd gives the members these versions, the last for all that remain. One that is no version is not known.
func (w *world) runEtcd(versions ...string) {
	for i := range w.Health.Members {
		w.Health.Members[i].Version, _ = spec.ParseEtcdVersion(versions[min(i, len(versions)-1)])
	}
}

func TestEtcdsUpgradeRules(t *testing.T) {
	const kubernetes, tag = "kubernetesVersion", spec.EtcdTagField
	for name, test := range map[string]struct {
		from, members string
		change        []edit
		want          spec.Problem
	}{
		"at the minimum patch":            {"v1.36.8", "3.6.11", []edit{version("v1.37.3")}, spec.Problem{}},
		"below it, within a minor":        {"v1.35.0", "3.6.5", []edit{version("v1.36.8")}, spec.Problem{}},
		"below it, with no control plane": {"v1.37.3", "3.6.8", []edit{biggerWorkers}, spec.Problem{}},
		"an older patch":                  {"v1.36.8", "3.6.17", []edit{etcdTag("3.6.8-0")}, spec.Problem{}},
		"an upgrade taken back half way":  {"v1.37.3", "3.7.0 3.7.0 3.6.11", []edit{etcdTag("3.6.11-0")}, spec.Problem{}},
		"a member that does not say":      {"v1.36.8", "unknown 3.6.11", []edit{version("v1.37.3")}, spec.Problem{}},
		"an etcd that is not known":       {"v1.39.0", "3.8.0", []edit{newTemplate}, spec.Problem{}},
		"one member below the minimum patch": {"v1.36.8", "3.6.11 3.6.10 3.6.11", []edit{version("v1.37.3")},
			spec.Problem{
				Field:   kubernetes,
				Message: "3.6.11 or later on every member first: prod-cp-1-g1 runs 3.6.10",
				Remedy:  "to 3.6.11-0 and run an update; then remove it",
			}},
		"below the minimum patch of 3.5": {"v1.33.4", "3.5.21", []edit{version("v1.34.3")},
			spec.Problem{Field: kubernetes, Message: "needs 3.5.32", Remedy: "to 3.5.32-0"}},
		"a minimum patch that the new kubeadm cannot start": {"v1.35.0", "3.5.21", []edit{version("v1.36.8")},
			spec.Problem{Field: kubernetes, Message: "needs 3.5.32", Remedy: "take the upgrade back"}},
		"a tag past the minimum patch": {"v1.37.3", "3.6.8", []edit{etcdTag("3.7.1-0")},
			spec.Problem{Field: tag, Message: "needs 3.6.11", Remedy: "then set it to 3.7.1-0 again"}},
		"a downgrade": {"v1.37.3", "3.7.0", []edit{etcdTag("3.6.11-0")},
			spec.Problem{Field: tag, Message: "downgrade: prod-cp-0-g1 runs 3.7.0", Remedy: "to 3.7.0-0"}},
		"a skipped minor": {"v1.39.0", "3.6.11", []edit{etcdTag("3.8.0-0")},
			spec.Problem{Field: tag, Message: "skips a minor", Remedy: "to 3.7.0-0"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, version(test.from))
			w.runEtcd(strings.Fields(test.members)...)
			w.edit(test.change...)
			if test.want.Field == "" {
				w.plan()
			} else {
				w.expectRefusal(test.want)
			}
		})
	}
}

func TestADowngradeOfKubernetesIsNotBlamedOnEtcd(t *testing.T) {
	w := running(t, version("v1.37.3"), workers(0))
	w.runEtcd("3.7.0")
	w.edit(version("v1.36.8"))
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "v1.36.8 is a downgrade"})
}

// Upstream's 1.36 comes with an etcd below the minimum patch of 3.7, so every plain upgrade to 1.37 takes this path.
func TestTheRemedyForAnOldEtcdWorks(t *testing.T) {
	w := running(t, version("v1.36.8"))
	w.runEtcd("3.6.8")
	w.edit(version("v1.37.3"))
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Remedy: "set controlPlane.etcdImageTag to 3.6.11-0"})

	w.edit(etcdTag("3.6.11-0"))
	w.apply(w.plan())
	w.runEtcd("3.6.11")
	w.edit(etcdTag(""))
	for pool, entries := range w.plan().Pools {
		for _, entry := range entries {
			if entry.New != (pool == spec.ControlPlanePool) {
				t.Errorf("the second step should replace only the control plane: %+v", entry)
			}
		}
	}
}

func TestBuildsOfOneReleaseReplaceEachOtherInAnyOrder(t *testing.T) {
	w := running(t, version("v1.36.8+vmware.2"))
	for _, next := range []string{"v1.36.8+vmware.1", "v1.36.8", "v1.37.3+vmware.1"} {
		w.edit(version(next))
		plan := w.plan()
		if entry := plan.Pools[spec.ControlPlanePool][0]; entry.Reason != "kubernetesVersion changed" {
			t.Errorf("%s: got %+v", next, entry)
		}
		w.apply(plan)
	}
}

func TestWhichSnapshotsCanBeRestored(t *testing.T) {
	for _, test := range []struct {
		version, tag, taken string
		etcd                int
		want                string
	}{
		{"v1.37.3", "", "v1.36.8", 6, ""},
		{"v1.37.3", "3.6.11-0", "v1.37.3", 6, ""},
		{"v1.37.3", "", "v1.37.3+vmware.1", 0, ""},
		{"v1.39.0", "", "v1.39.0", 8, ""},
		{"v1.36.8", "", "v1.37.3", 7, "kubernetesVersion: v1.36.8 cannot start from a snapshot of v1.37.3"},
		{"v1.38.0", "", "v1.36.8", 6, "kubernetesVersion: v1.38.0 cannot start from a snapshot of v1.36.8"},
		{"v1.37.3", "3.6.11-0", "v1.37.3", 7, "etcdImageTag: etcd 3.6 cannot start from a snapshot of etcd 3.7"},
		{"v1.39.0", "3.8.0-0", "v1.38.0", 6, "etcdImageTag: etcd 3.8 cannot start from a snapshot of etcd 3.6"},
	} {
		cluster := spectest.Cluster(t, version(test.version), etcdTag(test.tag))
		err := CheckRestore(cluster, spec.MustVersion(test.taken), spec.EtcdVersion{Minor: test.etcd}).Err()
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
