package commands

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/testutil/must"
)

var (
	first  = netip.MustParseAddr("10.20.0.20")
	second = netip.MustParseAddr("10.20.0.21")
	third  = netip.MustParseAddr("10.20.0.22")
)

// directory is a balancer with a file for each member, named pool-address, that holds its health.
type directory struct {
	balancer.Commands
	t *testing.T
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func newDirectory(t *testing.T, listed ...string) *directory {
	d := &directory{t: t, Commands: balancer.Commands{
		List:     sh(`for f in "$SLIPWAY_POOL"-*; do [ ! -e "$f" ] || echo "${f#*-} $(cat "$f")"; done`),
		Admit:    sh(`: >"$SLIPWAY_POOL-$SLIPWAY_ADDRESS"; echo "+$SLIPWAY_ADDRESS" >>log`),
		Withdraw: sh(`rm -f "$SLIPWAY_POOL-$SLIPWAY_ADDRESS"; echo "-$SLIPWAY_ADDRESS" >>log`),
		Pools:    []string{"cp", "edge"}, Dir: t.TempDir(), Timeout: time.Minute,
	}}
	d.write("log", "")
	for _, member := range listed {
		name, health, _ := strings.Cut(member, " ")
		d.write(name, health)
	}
	return d
}

func (d *directory) write(name, text string) {
	must.Succeed(d.t, os.WriteFile(filepath.Join(d.Dir, name), []byte(text), 0o600))
}

func (d *directory) withdraw(pool string, address netip.Addr) error {
	return New(d.Commands).Withdraw(d.t.Context(), pool, address, func(string) {})
}

func (d *directory) wantChanges(want ...string) {
	d.t.Helper()
	log, err := os.ReadFile(filepath.Join(d.Dir, "log"))
	if got := strings.Fields(string(log)); err != nil || !slices.Equal(got, want) {
		d.t.Errorf("got the changes %v and %v, want %v", got, err, want)
	}
}

func TestEachStepCanBeRepeated(t *testing.T) {
	d := newDirectory(t, "cp-10.20.0.20")
	for range 2 {
		must.Succeed(t, New(d.Commands).Admit(t.Context(), "cp", second))
	}
	for range 2 {
		must.Succeed(t, d.withdraw("cp", first))
	}
	d.wantChanges("+10.20.0.21", "+10.20.0.21", "-10.20.0.20")
}

func TestAPoolThatIsNotServedRunsNoCommand(t *testing.T) {
	d := newDirectory(t, "general-10.20.0.20")
	must.Succeed(t, New(d.Commands).Admit(t.Context(), "general", second))
	must.Succeed(t, d.withdraw("general", first))
	d.wantChanges()
}

func TestOnlyAControlPlaneStaysUntilAnotherIsUp(t *testing.T) {
	d := newDirectory(t, "cp-10.20.0.20", "cp-10.20.0.21 down", "edge-10.20.0.22")
	must.Succeed(t, d.withdraw("edge", third))
	d.Timeout = 2 * time.Second
	must.Fail(t, d.withdraw("cp", first), "no other control plane that is up")
	d.wantChanges("-10.20.0.22")

	d.Timeout = time.Minute
	must.Succeed(t, New(d.Commands).Withdraw(t.Context(), "cp", first, func(string) { d.write("cp-10.20.0.21", "up") }))
	d.wantChanges("-10.20.0.22", "-10.20.0.20")
}

func TestACommandWithoutAnEffectIsAFailure(t *testing.T) {
	d := newDirectory(t, "cp-10.20.0.20", "cp-10.20.0.21")
	d.Admit, d.Withdraw, d.Timeout = sh("true"), sh("true"), 2*time.Second
	must.Fail(t, New(d.Commands).Admit(t.Context(), "cp", third), "does not show 10.20.0.22")
	must.Fail(t, d.withdraw("cp", first), "still shows 10.20.0.20")
}

func TestSyncAdmitsFirstAndLeavesAPassingMachineAlone(t *testing.T) {
	d := newDirectory(t, "cp-10.20.0.21", "cp-10.20.0.22")
	client, wanted := New(d.Commands), balancer.Members{
		Serving: map[string][]netip.Addr{"cp": {first}, "general": {netip.MustParseAddr("10.20.0.30")}},
		Passing: map[string][]netip.Addr{"cp": {second, netip.MustParseAddr("10.20.0.23")}},
	}
	for _, want := range []bool{true, false} {
		if drifted, err := client.Drifted(t.Context(), wanted); err != nil || drifted != want {
			t.Errorf("drifted: %t, %v, want %t", drifted, err, want)
		}
		must.Succeed(t, client.Sync(t.Context(), wanted))
	}
	d.wantChanges("+10.20.0.20", "-10.20.0.22")
}

// A list that cannot be read must never pass for an empty one, from which every node has been withdrawn.
func TestAListThatCannotBeReadIsAnErrorWithoutTheCredentials(t *testing.T) {
	const token = "Teal-Otter-9"
	for want, list := range map[string][]string{
		"failed: exit status 3\n$TOKEN is refused for $USER_NAME": sh(`echo "$TOKEN is refused for $USER_NAME" >&2; exit 3`),
		"line 2 of the output":       sh(`echo 10.20.0.20; echo "$TOKEN"`),
		"printed more than 1024 KiB": sh("yes 10.20.0.20"),
		"executable file not found":  {"no-such-program"},
	} {
		d := newDirectory(t)
		d.List, d.Env = list, map[string]string{"TOKEN": token, "USER_NAME": "Teal", "EMPTY": ""}
		err := d.withdraw("cp", first)
		must.Fail(t, err, "List command", want)
		if strings.Contains(err.Error(), "Otter") {
			t.Errorf("got %v", err)
		}
	}
}

func TestACommandEndsAtItsTimeoutWithItsChildren(t *testing.T) {
	d := newDirectory(t)
	d.Admit, d.Timeout = sh(`(sleep 1; echo late >>log) & wait`), 200*time.Millisecond
	must.Fail(t, New(d.Commands).Admit(t.Context(), "cp", first), "Admit command took longer than its Timeout of 200ms")
	time.Sleep(1500 * time.Millisecond)
	d.wantChanges()
}

func TestWhatAListMayLookLike(t *testing.T) {
	got, err := parseMembers("\r\n 10.20.0.20\r\n10.20.0.21\tDOWN\n10.20.0.21 up\n10.20.0.22 UP")
	if want := (members{first: true, second: false, third: true}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, line := range []string{"10.20.0.20:6443", "10.20.0.20 10.20.0.21", "10.20.0.20 draining", `"10.20.0.20"`, "null"} {
		_, err := parseMembers(line)
		must.Fail(t, err, "line 1", "one address to a line")
	}
}

func FuzzParseMembers(f *testing.F) {
	f.Add("10.20.0.20\nfd00::1 down\n")
	f.Fuzz(func(t *testing.T, output string) {
		listed, err := parseMembers(output)
		if err != nil {
			return
		}
		var text strings.Builder
		for address, up := range listed {
			fmt.Fprintln(&text, address, map[bool]string{true: "up", false: "down"}[up])
		}
		if again, err := parseMembers(text.String()); err != nil || !maps.Equal(again, listed) {
			t.Errorf("%v became %v, %v", listed, again, err)
		}
	})
}
