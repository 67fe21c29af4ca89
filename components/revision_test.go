package components_test

import (
	"errors"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAProviderThatIsOlderThanTheProgramIsRefusedBeforeTheAnchor(t *testing.T) {
	for name, e := range map[string]*engine{
		"a lower revision":  {revisionLag: 1},
		"the first release": {revisionError: errors.New("Invoke is not implemented")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t)})
			must.Fail(t, err, "go install")
			if made := e.ofType(wire.IdentityType); len(made) > 0 {
				t.Errorf("it went on to %v", made)
			}
		})
	}
}
