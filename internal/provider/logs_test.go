package provider

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/logging"
)

func TestPluginsLogCredentialsOnlyWhenAskedAndThisOneNever(t *testing.T) {
	for _, c := range []struct {
		level    int
		variable string
		refused  bool
	}{{level: 0}, {level: quietLevel}, {level: 5, refused: true}, {level: 9, variable: "false", refused: true}, {level: 9, variable: "true"}} {
		t.Setenv(logVariable, c.variable)
		logging.Verbose = c.level
		if _, err := withQuietLogs(p.Provider{}).Handshake(t.Context(), p.HandshakeRequest{}); c.refused != (err != nil) || logging.V(1).Enabled() {
			t.Errorf("%+v: got %v, and the level %d", c, err, logging.Verbose)
		}
	}
}
