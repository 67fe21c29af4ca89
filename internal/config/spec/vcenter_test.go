package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckVCenter(t *testing.T) {
	c := mustLoad(t, "")
	for server, want := range map[string]Problems{
		"vc.example.test":            nil,
		"10.20.0.5":                  nil,
		"https://10.244.1.1:444/sdk": {{ServerField, "inside podSubnet 10.244.0.0/16", "set podSubnet"}},
		"10.100.0.1":                 {{ServerField, "inside serviceSubnet", "set serviceSubnet"}},
		"10.20.0.30":                 {{ServerField, "inside network.addresses", "split the range"}},
		"10.20.0.10":                 {{"endpoint.host", "vCenter's address", "free address"}},
		"ftp://vc":                   {{ServerField, "https", "DNS name"}},
	} {
		t.Run(server, func(t *testing.T) { expect(t, c.CheckVCenter(server), want...) })
	}
}

func TestTheControllerTakesNoThumbprintForAnIPv6Address(t *testing.T) {
	c := mustLoad(t, "")
	c.VCenter.Thumbprint = strings.Repeat("ab", 32)
	expect(t, c.CheckVCenter("[2001:db8::7]"))
	c.CloudProvider.Mode = CloudInCluster
	expect(t, c.CheckVCenter("[2001:db8::7]"), Problem{"vcenter.thumbprint", "cloud controller", "vcenter.ca"})
}

func TestPasswordIsNeverFormatted(t *testing.T) {
	v := VCenter{Server: "vc", User: `CORP\svc-kube`, Password: "hunter2"}
	_, err := ParseServer("https://me:hunter2@vc")
	if text := fmt.Sprintf("%v %+v %#v %v %v", v, v, v, &v, err); strings.Contains(text, "hunter2") || !strings.Contains(text, v.User) {
		t.Error(text)
	}
}
