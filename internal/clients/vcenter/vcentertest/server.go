// Package vcentertest runs govmomi's simulator on loopback, with the inventory that spectest.Cluster names.
package vcentertest

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"

	_ "github.com/vmware/govmomi/pbm/simulator" // storage policies
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator" // libraries and tags
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

// Hook sees a call before the simulator does, and may fail it or name another object to answer it.
type Hook func(*simulator.Method) (mo.Reference, types.BaseMethodFault)

// Server is one simulated vCenter.
type Server struct {
	// Settings log in.
	Settings spec.VCenter
	Registry *simulator.Registry
	// Admin needs no session, so no fault of the connection touches it.
	Admin *vim25.Client
	// Mux takes handlers for what the simulator does not answer.
	Mux         *http.ServeMux
	Certificate *x509.Certificate
	Inventory

	t testing.TB

	mu      sync.Mutex
	calls   []simulator.Method
	hook    Hook
	deleted []string
	denied  map[types.ManagedObjectReference][]string
	hidden  []types.ManagedObjectReference
	rewrite func(string) string
	// away counts the requests still to be refused, and untilDrop those until a session is lost.
	away, untilDrop int
	dropped         []string
}

// New starts a vCenter that has a template and no other VM.
func New(t testing.TB) *Server {
	t.Helper()
	model := simulator.VPX()
	model.Host = 0
	model.Machine = 0
	model.Datastore = 0
	s := start(t, model)
	s.populate()
	return s
}

// NewHost starts a standalone host that has the same datastore and network, and the disk VMDK.
func NewHost(t testing.TB) *Server {
	t.Helper()
	model := simulator.ESX()
	model.Machine = 0
	model.Datastore = 0
	s := start(t, model)
	s.populateHost()
	return s
}

// creating is held while a simulator is made, which writes to a variable that they all share.
var creating sync.Mutex

func start(t testing.TB, model *simulator.Model) *Server {
	t.Helper()
	s := &Server{t: t, Settings: spec.VCenter{User: `CORP\svc-kube`, Password: "it's-<Blue7>&", Insecure: true}}
	t.Cleanup(model.Remove)
	model.ServiceContent.About.Version = "8.0.3"
	creating.Lock()
	err := model.Create()
	creating.Unlock()
	s.check(err)
	s.Registry = model.Map()
	s.Registry.Handler = s.observe
	model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword(s.Settings.User, s.Settings.Password)}
	model.Service.RegisterEndpoints = true
	model.Service.TLS = new(tls.Config)
	t.Cleanup(model.Service.NewServer().Close)
	s.Mux = http.NewServeMux()
	s.Mux.Handle("/", model.Service.ServeMux)
	s.Registry.Put(&authority{
		AuthorizationManager: s.Registry.Get(*model.ServiceContent.AuthorizationManager).(*simulator.AuthorizationManager),
		server:               s,
	})

	proxy := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0)
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	s.Settings.Server = proxy.Listener.Addr().String()
	s.Certificate = proxy.Certificate()

	s.Admin, err = vim25.NewClient(t.Context(), model.Service)
	s.check(err)
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// serve is the proxy in front of vCenter's API.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.away--
	away := s.away >= 0
	rewrite := s.rewrite
	if cookie, err := r.Cookie(soap.SessionCookieName); err == nil {
		s.untilDrop--
		if s.untilDrop == 0 {
			s.dropped = append(s.dropped, cookie.Value)
		}
		if slices.Contains(s.dropped, cookie.Value) {
			r.Header.Del("Cookie")
		}
	}
	s.mu.Unlock()
	if away {
		http.Error(w, "restarting", http.StatusServiceUnavailable)
		return
	}
	if rewrite != nil {
		s.serveRewritten(w, r, rewrite)
		return
	}
	s.Mux.ServeHTTP(w, r)
}

func (s *Server) observe(_ *simulator.Context, call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, *call)
	s.deleted = append(s.deleted, s.disksDeletedBy(call)...)
	if refusal := s.refusal(call); refusal != nil || s.hook == nil {
		return nil, refusal
	}
	return s.hook(call)
}

// Intercept sets the hook. Its calls do not overlap.
func (s *Server) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// FailOnce fails the next call of a method.
func (s *Server) FailOnce(method string, fault types.BaseMethodFault) {
	s.Intercept(func(call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if call.Name != method {
			return nil, nil
		}
		s.hook = nil
		return nil, fault
	})
}

// GoAway refuses some requests as a vCenter does while it restarts.
func (s *Server) GoAway(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.away = requests
}

// DropSessionAt forgets a session just before the nth request from now that carries one.
func (s *Server) DropSessionAt(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.untilDrop = n
}

// Calls returns every call of a method so far.
func (s *Server) Calls(method string) []simulator.Method {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call simulator.Method) bool { return call.Name != method })
}

// Changes lists the calls so far that could have changed something.
func (s *Server) Changes() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if writes.MatchString(call.Name) && call.Name != "SearchDatastore_Task" {
			names = append(names, call.Name)
		}
	}
	return names
}

var writes = regexp.MustCompile(`_Task$|^(Import|Make|Mark)`)
