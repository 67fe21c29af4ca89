package operations

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheDestroyOfAHostedStackNamesItsVolumesFirst(t *testing.T) {
	const volume = `{"metadata": {"name": "data"}, "spec": {"hostPath": {"path": "/srv"}, "persistentVolumeReclaimPolicy": "Retain", "claimRef": {"namespace": "shop", "name": "db"}}}`
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"items": [`+map[string]string{"/api/v1/persistentvolumes": volume}[r.URL.Path]+`]}`)
	}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "c", Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		Clusters:  map[string]*clientcmdapi.Cluster{"c": {Server: server.URL, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {Token: "token"}},
	})
	must.Succeed(t, err)
	config, err := json.Marshal(wire.Config{External: &wire.External{Kubeconfig: string(kubeconfig)}})
	must.Succeed(t, err)
	exported := fmt.Appendf(nil, `{"resources": [{"type": %q, "inputs": %s}, {"type": %q, "outputs": {"name": "edge"}}, {"type": %q, "outputs": {"name": "edge-a-0-g1"}}]}`,
		wire.ProviderType, config, wire.IdentityType, wire.NodeType)

	records, err := state.Read(exported)
	must.Succeed(t, err)

	t.Setenv(spec.VolumeLossVariable, "")
	_, err = volumesLostByDestroy(t.Context(), exported, records[0])
	must.Fail(t, err, "adding data, or pool/a for all such, to the variable "+spec.VolumeLossVariable)
	t.Setenv(spec.VolumeLossVariable, "other, pool/a")
	lost, err := volumesLostByDestroy(t.Context(), exported, records[0])
	must.Succeed(t, err)
	if fmt.Sprint(lost) != "[data, of the claim shop/db, on any machine of a]" {
		t.Errorf("got %v", lost)
	}
}
