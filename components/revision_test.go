package components_test

import (
	"errors"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec/spectest"
	"github.com/slipway/slipway/internal/wire"
)

func TestAProviderThatIsOlderThanTheProgramIsRefusedBeforeTheAnchor(t *testing.T) {
	for name, e := range map[string]*engine{
		"a lower revision":  {revisionLag: 1},
		"the first release": {revisionError: errors.New("Invoke is not implemented")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t)})
			must.Fail(t, err, "go install")
			if made := e.ofType(wire.AnchorType); len(made) > 0 {
				t.Errorf("it went on to %v", made)
			}
		})
	}
}
