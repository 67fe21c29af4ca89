package awsinfra

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

// A name that changes here replaces a resource of every existing cluster.
func TestNamesAreAStoredFormat(t *testing.T) {
	r := route{side: spec.SideExternal, Listener: spec.Listener{Port: 65535, Pool: "edge", TargetPort: 30443}}
	longest := strings.Repeat("a", 47)
	for cluster, want := range map[string][]string{
		"prod":                     {"prod-ext-k3x7q2mz", "prod-ext-65535-fd811615"},
		"internal":                 {"k8s-internal-ext-k3x7q2mz", "internal-ext-65535-fd811615"},
		"internal-tools-in-london": {"k8s-internal-tools-ext-k3x7q2mz", "internal-tool-ext-65535-fd811615"},
		longest:                    {longest[:19] + "-ext-k3x7q2mz", longest[:13] + "-ext-65535-fd811615"},
	} {
		same(t, []string{balancerName(cluster, clusterID, r.side), targetGroupName(cluster, clusterID, r)}, want...)
		if len(want[0]) > 32 || len(want[1]) > 32 {
			t.Errorf("AWS would refuse %q", want)
		}
	}
	same(t, []string{securityGroupName("sg-prod", clusterID, spec.SideInternal)}, "slipway-sg-prod-internal-k3x7q2mz")
}

func TestIssuer(t *testing.T) {
	for region, want := range map[string]string{
		"eu-west-2":      "https://id.s3.eu-west-2.amazonaws.com",
		"us-gov-west-1":  "https://id.s3.us-gov-west-1.amazonaws.com",
		"cn-north-1":     "https://id.s3.cn-north-1.amazonaws.com.cn",
		"us-isob-east-1": "https://id.s3.us-isob-east-1.sc2s.sgov.gov",
	} {
		same(t, []string{Issuer("id", region)}, want)
	}
}
