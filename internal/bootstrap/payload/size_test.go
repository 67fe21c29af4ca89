package payload

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
)

// noise is printable, and as hard to compress as that allows. JSON escapes none of it, which would overstate its size.
func noise(seed, size int) spec.Text {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%'()*+,-./:;=?@[]^_{|}~"
	random, text := rand.New(rand.NewPCG(uint64(seed), 0)), make([]byte, size)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return spec.Text(text)
}

func noisyExtras(files, commands, size int) (extras spec.Extras) {
	for i := range files {
		extras.Files = append(extras.Files, spec.File{Path: fmt.Sprintf("/etc/noise/%d", i), Content: noise(i, size)})
	}
	for i := range commands {
		extras.PreKubeadmCommands = append(extras.PreKubeadmCommands, noise(files+i, size))
	}
	return extras
}

// What validation accepts must not fail later, when the VMs exist.
func TestTheLargestExtrasThatAreAcceptedFitASealedInit(t *testing.T) {
	for name, parts := range map[string]struct{ files, commands int }{"one file": {1, 0}, "one command": {0, 1}, "many of each": {50, 50}} {
		for _, endpoint := range endpointTypes {
			r := request(t, initNode, endpoint, func(c *spec.Cluster) { c.ServiceAccounts.Issuer = "https://issuer.example.test" })
			const tooMuch = 128 << 10
			limit := tooMuch / (parts.files + parts.commands)
			refused := sort.Search(limit, func(size int) bool {
				r.Cluster.Extras = noisyExtras(parts.files, parts.commands, size+1)
				_, err := r.Cluster.Prepare()
				return err != nil
			})
			if total := refused * (parts.files + parts.commands); total < 16<<10 || refused == limit {
				t.Fatalf("%s: the limit is at %d bytes", name, total)
			}
			r.Cluster.Extras = noisyExtras(parts.files, parts.commands, refused)
			r.Node.Pool, _ = r.Cluster.Pool(spec.ControlPlanePool)
			r.Maintenance = agentFor(t, r.Node.Name)
			r.Snapshot = &Snapshot{
				TransferID: string(noise(-1, 26)), SHA256: string(noise(-2, 64)), Password: string(noise(-3, 52)),
				// A URL that is signed with temporary credentials carries their session token.
				BucketURL: string(noise(-4, 2000)), BucketCA: string(noise(-5, 2000)), ProviderURL: string(noise(-6, 60)),
			}
			if _, _, err := guest.Payload(archiveOf(t, r), envelopetest.SharedKey().Public); err != nil {
				t.Errorf("%s behind %s: %v", name, endpoint, err)
			}
		}
	}
}

// The first release's agent reads only one value.
func TestAnInitWithoutExtrasFitsOneValue(t *testing.T) {
	for _, endpoint := range endpointTypes {
		r := request(t, initNode, endpoint)
		r.Maintenance = agentFor(t, r.Node.Name)
		if _, values, err := guest.Payload(archiveOf(t, r), envelopetest.SharedKey().Public); err != nil || len(values) != 1 {
			t.Errorf("behind %s it takes %d values: %v", endpoint, len(values), err)
		}
	}
}
