package containerd_test

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// host has the keys that containerd reads.
type host struct {
	Capabilities []string
	CA           string
	OverridePath bool `toml:"override_path"`
	Header       map[string]string
}

// read wants the server to be the only host, with the same settings, so that a pull has nothing to fall back on.
func read(t *testing.T, registry string, settings spec.Registry) (server string, h host) {
	t.Helper()
	data, err := containerd.Hosts(registry, settings)
	must.Succeed(t, err)
	var file struct {
		host
		Server string
		Host   map[string]host
	}
	meta, err := toml.Decode(string(data), &file)
	if err != nil || len(meta.Undecoded()) > 0 || !reflect.DeepEqual(file.Host, map[string]host{file.Server: file.host}) {
		t.Fatalf("%v in\n%s", err, data)
	}
	return file.Server, file.host
}

func TestHosts(t *testing.T) {
	const registry = "images.example.test:5000"
	for _, test := range []struct {
		registry string
		settings spec.Registry
		server   string
		want     host
	}{
		{registry, spec.Registry{CA: "PEM"}, "https://" + registry, host{CA: "/etc/containerd/certs.d/" + registry + "/ca.crt"}},
		{registry, spec.Registry{Mirror: "http://mirror.example.test/"}, "http://mirror.example.test", host{}},
		{
			registry, spec.Registry{Mirror: "https://mirror.example.test/v2/vendor/"}, "https://mirror.example.test/v2/vendor",
			host{OverridePath: true},
		},
		{registry, spec.Registry{Mirror: `https://a"b.test/$(c)'d'`}, `https://a"b.test/$(c)'d'`, host{OverridePath: true}},
		{"docker.io", spec.Registry{}, "https://registry-1.docker.io", host{}},
		{"docker.io", spec.Registry{Mirror: "https://mirror.example.test"}, "https://mirror.example.test", host{}},
	} {
		test.want.Capabilities = []string{"pull", "resolve"}
		if server, got := read(t, test.registry, test.settings); server != test.server || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%+v: got %s with %+v", test.settings, server, got)
		}
	}
}

func TestCredentialsReachTheRegistryByteForByte(t *testing.T) {
	const user = `CORP\robot$"pull"`
	for _, password := range spectest.Awkward {
		_, h := read(t, "images.example.test", spec.Registry{Username: user, Password: spec.Text(password)})
		request := http.Request{Header: http.Header{"Authorization": {h.Header["Authorization"]}}}
		if gotUser, got, _ := request.BasicAuth(); gotUser != user || got != password {
			t.Errorf("%q came back as %q of %q", password, got, gotUser)
		}
	}
}
