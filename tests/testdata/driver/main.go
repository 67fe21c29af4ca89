// Command driver has an endpoint driver with a static pod, and with commands for a balancer whose members are the files in
// $MEMBERS_DIR.
package main

import (
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/stacks"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		_, err := stacks.RunWith(ctx, components.ClusterArgs{Driver: driver{}})
		return err
	})
}

type driver struct{}

func (driver) Validate(settings components.Spec) (problems components.Problems) {
	if settings.Endpoint.Port < 1024 {
		problems.Add("endpoint.port", "is privileged", "use 1024 or above")
	}
	return problems
}

const pod = `apiVersion: v1
kind: Pod
metadata:
  name: announcer
  namespace: kube-system
spec:
  hostNetwork: true
  containers:
    - name: pause
      image: registry.k8s.io/pause:3.10.1
`

func (driver) ConfigureNodes(components.Spec) (components.NodeConfig, error) {
	return components.NodeConfig{Files: []components.File{
		{Path: "/etc/kubernetes/manifests/announcer.yaml", Content: pod},
		{Path: "/etc/announcer.key", Content: components.Text(os.Getenv("ANNOUNCER_KEY"))},
	}}, nil
}

func (driver) Provision(*pulumi.Context, string, *components.DriverArgs, ...pulumi.ResourceOption) (*components.Frontend, error) {
	signedIn := func(script string) []string {
		return []string{"sh", "-c", `cd "$DIR" && [ "$TOKEN" = "$(cat ../token)" ] || { echo "$TOKEN is refused" >&2; exit 1; }; ` + script}
	}
	return &components.Frontend{Members: &components.MemberCommands{
		List:     signedIn("ls"),
		Admit:    signedIn(`touch "$SLIPWAY_ADDRESS"`),
		Withdraw: signedIn(`rm -f "$SLIPWAY_ADDRESS"`),
		Env:      pulumi.StringMap{"DIR": pulumi.String(os.Getenv("MEMBERS_DIR")), "TOKEN": pulumi.String(os.Getenv("BALANCER_TOKEN"))},
	}}, nil
}
