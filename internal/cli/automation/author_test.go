package automation

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func released(t *testing.T, file string) []apitype.ResourceV3 {
	data, err := os.ReadFile(file)
	must.Succeed(t, err)
	var exported struct{ Deployment apitype.DeploymentV3 }
	must.Succeed(t, json.Unmarshal(data, &exported))
	return exported.Deployment.Resources
}

func TestOnlyAStackOfSlipwaysOwnProgramIsUpdated(t *testing.T) {
	files, err := filepath.Glob("../../../tests/testdata/releases/*/*/state.json")
	must.Succeed(t, err)
	if len(files) == 0 {
		t.Fatal("there is no release")
	}
	for _, file := range files {
		must.Succeed(t, checkAuthor("local", released(t, file)))
	}

	find := func(resources []apitype.ResourceV3, kind tokens.Type) *apitype.ResourceV3 {
		return &resources[slices.IndexFunc(resources, func(r apitype.ResourceV3) bool { return wire.CurrentType(r.Type) == string(kind) })]
	}
	adding := func(parent, kind tokens.Type, name string) []apitype.ResourceV3 {
		return append(released(t, files[0]), apitype.ResourceV3{URN: resource.NewURN("local", ProjectName, parent, kind, name), Type: kind})
	}
	must.Succeed(t, checkAuthor("local", adding("", "pulumi:providers:pulumi", "default")))
	must.Fail(t, checkAuthor("local", adding("", "aws:route53/record:Record", "api")), "the resource api of the type aws:route53", "`pulumi up`")
	must.Fail(t, checkAuthor("local", adding(wire.ClusterType, "command:local:Command", "notify")), "the resource notify")
	must.Fail(t, checkAuthor("local", adding("", wire.ClusterType, "second")), "the resource second")
	must.Fail(t, checkAuthor("local", adding("acme:index:Platform", wire.ClusterType, clusterName)), "the resource cluster")

	resources := released(t, files[0])
	cluster := find(resources, wire.ClusterType)
	stock := cluster.StackTrace
	cluster.StackTrace = slices.Insert(slices.Clone(stock), 2, apitype.StackFrameV1{SourcePosition: "project:///main.go#24"})
	must.Fail(t, checkAuthor("local", resources), "declared through main.go, line 24")
	cluster.StackTrace = slices.Delete(slices.Clone(stock), 2, 3)
	must.Succeed(t, checkAuthor("local", resources))

	// An older CLI keeps no calls.
	cluster.StackTrace = nil
	must.Succeed(t, checkAuthor("local", resources))
	find(resources, wire.MachinePlanType).Inputs["firstBoot"] = map[string]any{"general": "digest"}
	must.Fail(t, checkAuthor("local", resources), "a hook amends")
}
