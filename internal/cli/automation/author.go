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

// clusterName is the one component that Slipway's own program declares. All else is beneath it.
const clusterName = "cluster"

// ownPackages have all the types that it declares.
var ownPackages = []string{wire.Package, "pulumi", "vsphere", "kubernetes", "aws"}

// checkAuthor refuses a stack whose last update was another program's. Slipway's own would delete what that has
// added, and roll the pools that it has amended.
func checkAuthor(stack string, resources []apitype.ResourceV3) error {
	for _, stored := range resources {
		if sign := signOfAnother(stored); sign != "" {
			return fmt.Errorf("the stack %s was made by a program of your own, which is not in this directory: %s. "+
				"Run slipway in that program's directory. To give the program up, run `pulumi up` once in an unchanged checkout of Slipway", stack, sign)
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
	case kind == wire.ClusterType && name == clusterName && string(stored.URN.QualifiedType()) == wire.ClusterType:
		return signOfAnotherCaller(stored.StackTrace)
	case !strings.HasPrefix(string(stored.URN.QualifiedType()), wire.ClusterType+"$") || kind == wire.ClusterType || !slices.Contains(ownPackages, pkg):
		return fmt.Sprintf("it holds the resource %s of the type %s", name, kind)
	case kind == wire.MachinePlanType && len(amended) > 0:
		return "a hook amends its machines' first boot"
	}
	return ""
}

// signOfAnotherCaller reads the calls that led to the cluster, which Pulumi keeps in state, innermost first. Code that is
// not Slipway's, between the component and the SDK, may have added hooks, a driver or transforms. No mark that stacks.Run
// sets could tell that, since such code may call stacks.Run itself.
func signOfAnotherCaller(trace []apitype.StackFrameV1) string {
	for _, frame := range trace {
		dir := path.Dir(frame.SourcePosition)
		switch {
		// Pulumi keeps no position that it cannot resolve, as on Windows.
		case frame.SourcePosition == "", strings.HasSuffix(dir, "/go/pulumi"):
			return ""
		case !strings.HasSuffix(dir, "/stacks") && !strings.HasSuffix(dir, "/internal/cli/automation"):
			return "its cluster is declared through " + path.Base(strings.Replace(frame.SourcePosition, "#", ", line ", 1))
		}
	}
	return ""
}
