package firstboot

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
)

func TestAPEMBlockOnOneLineHidesNoLaterLine(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	id := v.send(`echo 'bad "-----BEGIN PRIVATE KEY----- c2VjcmV0 -----END PRIVATE KEY-----"'; echo "error: the cause"; exit 1`)
	if log := v.await(id, guest.Failed).Log; !strings.Contains(log, "the cause") || strings.Contains(log, "c2VjcmV0") {
		t.Errorf("got the log %q", log)
	}
}

func TestAKeyWithASlashIsRemoved(t *testing.T) {
	const key = "c2VjcmV0c2VjcmV0c2Vj/mV0c2VjcmV0c2VjcmV0c2U="
	v := booted(t, spec.DeliverySealed)
	if log := v.await(v.send("echo secret: "+key+"; exit 1"), guest.Failed).Log; log != "secret: [removed]" {
		t.Errorf("got the log %q", log)
	}
}
