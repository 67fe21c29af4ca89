package automation

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/provider/wire"
)

// Slipway's own program declares this one component, and all else beneath it.
const (
	clusterType = wire.Package + ":index:Cluster"
	clusterName = "cluster"
)

// ownPackages have all the types that it declares.
var ownPackages = []string{wire.Package, "pulumi", "vsphere", "kubernetes", "aws"}

// checkAuthor refuses a stack whose last update was another program's. Slipway's own would delete what that has
// added, and roll the pools that it has amended.
func checkAuthor(stack string, resources []apitype.ResourceV3) error {
	for _, stored := range resources {
		if sign := signOfAnother(stored); sign != "" {
			return fmt.Errorf("the stack %s was made by a program of your own, which slipway cannot run: %s. "+
				"Use `pulumi preview` and `pulumi up` in that program's directory. To give the program up, run `pulumi up` once in an unchanged checkout of Slipway", stack, sign)
		}
	}
	return nil
}

// signOfAnother is empty for a resource that Slipway's own program could have declared so.
func signOfAnother(stored apitype.ResourceV3) string {
	kind, name := wire.CurrentType(stored.Type), stored.URN.Name()
	pkg, _, _ := strings.Cut(kind, ":")
	isDefaultProvider := strings.HasPrefix(kind, "pulumi:providers:") && strings.HasPrefix(name, "default")
	amended, _ := stored.Inputs["firstBoot"].(map[string]any)
	switch {
	case stored.Type == resource.RootStackType || isDefaultProvider:
		return ""
	case kind == clusterType && name == clusterName && string(stored.URN.QualifiedType()) == clusterType:
		return signOfAnotherCaller(stored.StackTrace)
	case !strings.HasPrefix(string(stored.URN.QualifiedType()), clusterType+"$") || kind == clusterType || !slices.Contains(ownPackages, pkg):
		return fmt.Sprintf("it holds the resource %s of the type %s", name, kind)
	case kind == wire.MachinePlanType && len(amended) > 0:
		return "a hook amends its machines' first boot"
	}
	return ""
}

// signOfAnotherCaller reads the calls that led to the cluster, which Pulumi keeps in state, innermost first. Those of
// Slipway's program lie between the component and the SDK. Any other there may have added hooks, a driver or transforms.
func signOfAnotherCaller(trace []apitype.StackFrameV1) string {
	in := func(packages ...string) func(apitype.StackFrameV1) bool {
		return func(frame apitype.StackFrameV1) bool {
			return slices.ContainsFunc(packages, func(name string) bool { return strings.HasSuffix(path.Dir(frame.SourcePosition), "/"+name) })
		}
	}
	sdk := slices.IndexFunc(trace, in("go/pulumi"))
	// An older CLI keeps no calls, and none keeps one whose path it cannot resolve, as on Windows.
	if sdk < 0 || slices.Contains(trace[:sdk], apitype.StackFrameV1{}) {
		return ""
	}
	for _, frame := range trace[:sdk] {
		if !in("stacks", "pipeline", "internal/cli/automation")(frame) {
			return "its cluster is declared through " + path.Base(strings.Replace(frame.SourcePosition, "#", ", line ", 1))
		}
	}
	// stacks.Run calls what stacks.Amended returns, and that declares. Only the command may leave out the first.
	const callsOfRun = 3
	if sdk < callsOfRun && !slices.ContainsFunc(trace, in("go/auto")) {
		return "that program amends the stack's settings"
	}
	return ""
}
