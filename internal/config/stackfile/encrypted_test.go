package stackfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestWhatCannotStaySecretIsRefusedOfflineAndByTheProgram(t *testing.T) {
	plain, err := load(&workspace.Project{Name: project}, []byte(sample), nil)
	must.Succeed(t, err)
	decrypted := plain.settings[ClusterKey].text
	for field, text := range map[string]string{
		"endpoint.host": edit("10.20.0.10", "{secure: AAAA}"),
		ClusterKey:      "config:\n  slipway:cluster: {secure: AAAA}\n",
	} {
		file := filepath.Join(t.TempDir(), "Pulumi.prod.yaml")
		must.Succeed(t, os.WriteFile(file, []byte(text), 0o600))
		for _, err := range []error{Check([]byte(text)).Problems.Err(), CheckEncrypted(file, decrypted).Err()} {
			if err == nil || !strings.Contains(err.Error(), field+": is encrypted") {
				t.Errorf("%s: got %v", field, err)
			}
		}
	}
}
