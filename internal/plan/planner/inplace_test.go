package planner

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func sshKeys(comment string) edit {
	return func(c *spec.Cluster) {
		c.SSHAuthorizedKeys = []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB " + comment}
	}
}

func registry(mirror string, password spec.Text) edit {
	return func(c *spec.Cluster) {
		c.Registries = map[string]spec.Registry{"images.test": {Mirror: mirror, Username: "ada", Password: password}}
	}
}

func channelDisabled(c *spec.Cluster) { c.MaintenanceChannel.Disabled = true }

// giveChannel leaves machines as a join does that installs the agent.
func (w *world) giveChannel(names ...string) {
	for _, name := range names {
		vm := w.vm(name)
		pool, _ := w.Cluster.Pool(vm.Name.Pool)
		vm.Status.Channel, vm.Status.Credentials = "open", new(machine.CredentialsOf(w.Cluster, pool, nil))
	}
}

func TestWhatChangesInPlace(t *testing.T) {
	const cp, worker, mirror = "prod-cp-0-g1", "prod-general-0-g1", "https://mirror.test"
	both := func(fields string) []string { return []string{cp + ": " + fields, worker + ": " + fields} }
	rolled := []string{"replace " + cp + ": registries changed", "replace " + worker + ": registries changed"}
	noRegistries := func(c *spec.Cluster) { c.Registries = nil }
	for name, test := range map[string]struct {
		start, change []edit
		damage        func(*world)
		want          []string
	}{
		"nothing":                  {start: []edit{sshKeys("ada"), registry(mirror, "a")}},
		"the first key":            {change: []edit{sshKeys("ada")}, want: both("sshAuthorizedKeys")},
		"the last key removed":     {start: []edit{sshKeys("ada")}, change: []edit{func(c *spec.Cluster) { c.SSHAuthorizedKeys = nil }}, want: both("sshAuthorizedKeys")},
		"a mirror's password":      {start: []edit{registry(mirror, "a")}, change: []edit{registry(mirror, "b")}, want: both("registries")},
		"the first credentials":    {change: []edit{registry("", "a")}, want: both("registries")},
		"the last of them removed": {start: []edit{registry("", "a")}, change: []edit{noRegistries}, want: both("registries")},
		"a mirror added":           {start: []edit{registry("", "a")}, change: []edit{registry(mirror, "a"), sshKeys("ada")}, want: rolled},
		"a mirror removed":         {start: []edit{registry(mirror, "a")}, change: []edit{noRegistries}, want: rolled},
		"a last change before the channel goes": {
			change: []edit{sshKeys("ada"), channelDisabled}, want: both("sshAuthorizedKeys, maintenanceChannel.disabled"),
		},
		"one machine from before the channel, unchanged": {
			start:  []edit{sshKeys("ada"), registry(mirror, "a")},
			damage: func(w *world) { w.vm(worker).Status.Channel, w.vm(worker).Status.Credentials = "", nil },
		},
		"one machine from before the channel": {
			change: []edit{sshKeys("ada")},
			damage: func(w *world) { w.vm(worker).Status.Channel, w.vm(worker).Status.Credentials = "", nil },
			want: []string{cp + ": sshAuthorizedKeys", "replace " + worker + ": sshAuthorizedKeys changed, and it has no maintenance channel; " +
				"its successor will take new SSH keys and registry credentials in place"},
		},
		"a machine that lost the channel after it took the keys": {
			change: []edit{sshKeys("ada")},
			damage: func(w *world) {
				w.giveChannel(cp, worker)
				w.vm(worker).Status.Channel = ""
			},
		},
		"a change that was killed and taken back": {
			damage: func(w *world) { w.vm(worker).Status.Credentials.SSHKeys = machine.Changing },
			want:   []string{worker + ": sshAuthorizedKeys"},
		},
		"a machine that has not joined": {
			change: []edit{sshKeys("ada")}, damage: func(w *world) { w.vm(worker).Status.Phase = machine.Joining },
			want: []string{cp + ": sshAuthorizedKeys", "replace " + worker + ": sshAuthorizedKeys changed before it had joined"},
		},
		"a machine that is replaced anyway": {
			change: []edit{sshKeys("ada"), replace(worker)}, want: []string{cp + ": sshAuthorizedKeys", "replace " + worker + ": replace names it"},
		},
		"a machine that is removed": {
			change: []edit{sshKeys("ada"), workers(0)},
			want:   []string{cp + ": sshAuthorizedKeys", "remove " + worker + ": workerPools.general.replicas is 0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, append(test.start, controlPlanes(1), workers(1))...)
			w.giveChannel(cp, worker)
			w.edit(test.change...)
			if test.damage != nil {
				test.damage(w)
			}
			plan := w.plan()
			var got, asked []string
			for _, change := range plan.Forecast.InPlace {
				got, asked = append(got, change.String()), append(asked, change.Node)
			}
			for _, change := range plan.Forecast.Changes {
				got = append(got, string(change.Action)+" "+strings.Join(change.Old, " ")+": "+change.Reason)
			}
			if !slices.Equal(got, test.want) || !slices.Equal(plan.InPlace, asked) {
				t.Errorf("got %q, and %q are asked", got, plan.InPlace)
			}
			if len(plan.Forecast.Changes) == 0 && w.NeedsHealth() {
				t.Error("a change in place needs the API")
			}
		})
	}
}
