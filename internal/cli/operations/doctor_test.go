package operations_test

import (
	"encoding/json"
	"testing"

	"github.com/slipway/slipway/internal/cli/operations"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheRoleIsPrintedWhole(t *testing.T) {
	diagnosis := operations.Diagnosis{Role: []operations.Grant{
		{Kind: "global", Privileges: []string{"A.B", "A.C"}, Propagate: true},
		{Kind: "datacenter", Path: "/dc", Type: "Datacenter", ID: "datacenter-2", Privileges: []string{"System.Read"}},
	}}
	const text = `The least role. Give the account each of these permissions, with propagation only where it says so.

global permission, with propagation
  A.B
  A.C

The built-in role Read-only on
  datacenter /dc
`
	if got := diagnosis.Text(); got != text {
		t.Errorf("got\n%s", got)
	}
	const entry = `{"kind":"datacenter","path":"/dc","type":"Datacenter","id":"datacenter-2","privileges":["System.Read"],"propagate":false}`
	got, err := json.Marshal(diagnosis.Role[1])
	must.Succeed(t, err)
	if string(got) != entry {
		t.Errorf("got %s", got)
	}
}
