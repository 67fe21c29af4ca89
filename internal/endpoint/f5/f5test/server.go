// Package f5test is a BIG-IP with AS3, for tests. It keeps declarations and balances nothing.
package f5test

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	user          = "admin"
	tokenLifetime = 20 * time.Minute
)

// Server is safe for concurrent use.
type Server struct {
	http *httptest.Server

	mutex       sync.Mutex
	password    string
	version     string
	tokens      map[string]time.Time
	logins      int
	tenants     map[string]json.RawMessage
	partitions  []string
	tasks       []*task
	writes      []Write
	delay       time.Duration
	nextFailure string
	loseNext    bool
	refusals    int
}

// Write is a request to change tenants that started a task.
type Write struct {
	Method, Path string
	Body         []byte
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{password: "bigip-" + rand.Text(), version: "3.56.0", tokens: map[string]time.Time{}, tenants: map[string]json.RawMessage{}}
	s.http = httptest.NewUnstartedServer(s.routes())
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.http.StartTLS()
	t.Cleanup(s.http.Close)
	return s
}

// lock also ends the tasks that are due, so that no goroutine has to.
func (s *Server) lock() (unlock func()) {
	s.mutex.Lock()
	for _, t := range s.tasks {
		if t.results == nil && !time.Now().Before(t.due) {
			t.results = t.run()
		}
	}
	return s.mutex.Unlock
}

// Settings has the server, the user, the password and the CA, and no defaults.
func (s *Server) Settings() spec.F5 {
	defer s.lock()()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
	return spec.F5{Server: s.http.Listener.Addr().String(), User: user, Password: spec.Text(s.password), CA: spec.Text(ca)}
}

// Tenants are sorted.
func (s *Server) Tenants() []string {
	defer s.lock()()
	return slices.Sorted(maps.Keys(s.tenants))
}

// Tenant is one's declaration as it was sent, or nil.
func (s *Server) Tenant(name string) []byte {
	defer s.lock()()
	return slices.Clone(s.tenants[name])
}

// Members are those of all a tenant's pools, sorted.
func (s *Server) Members(tenant string) []netip.AddrPort {
	defer s.lock()()
	members, _ := inspect(s.tenants[tenant])
	return members
}

// AddTenant declares somebody else's tenant.
func (s *Server) AddTenant(name string) {
	s.SetTenant(name, []byte(`{"class":"Tenant","shop":{"class":"Application","web":{"class":"Pool","members":[{"servicePort":80,"serverAddresses":["192.0.2.80"]}]}}}`))
}

// SetTenant stores a declaration as another client could. Nil deletes it.
func (s *Server) SetTenant(name string, declaration []byte) {
	defer s.lock()()
	s.tenants[name] = declaration
	if declaration == nil {
		delete(s.tenants, name)
	}
}

// AddPartition makes one that AS3 does not know.
func (s *Server) AddPartition(name string) {
	defer s.lock()()
	s.partitions = append(s.partitions, name)
}

// SetDelay sets how long later tasks take.
func (s *Server) SetDelay(d time.Duration) { defer s.lock()(); s.delay = d }

// SetPassword changes the account's.
func (s *Server) SetPassword(password string) { defer s.lock()(); s.password = password }

// SetVersion sets AS3's. With none, AS3 is not installed.
func (s *Server) SetVersion(version string) { defer s.lock()(); s.version = version }

// ExpireTokens ends every login.
func (s *Server) ExpireTokens() { defer s.lock()(); clear(s.tokens) }

// FailNextTask has the BIG-IP reject the next task's configuration with a complaint.
func (s *Server) FailNextTask(complaint string) { defer s.lock()(); s.nextFailure = complaint }

// LoseNextAnswer has the next write start its task and then cut the connection.
func (s *Server) LoseNextAnswer() { defer s.lock()(); s.loseNext = true }

// CancelTasks does what a restart of AS3 does to those that are running.
func (s *Server) CancelTasks() {
	defer s.lock()()
	for _, t := range s.tasks {
		if t.results == nil {
			t.results = []result{{Message: "task cancelled"}}
		}
	}
}

// Logins counts the attempts, good and bad.
func (s *Server) Logins() int { defer s.lock()(); return s.logins }

// Writes are in order of arrival.
func (s *Server) Writes() []Write { defer s.lock()(); return slices.Clone(s.writes) }

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	s.logins++
	body, _ := io.ReadAll(r.Body)
	var login struct{ Username, Password, LoginProviderName string }
	if json.Unmarshal(body, &login) != nil || login.Username != user || login.Password != s.password || login.LoginProviderName != "tmos" {
		// The request is repeated, so that a client that quotes the answer is found out.
		refuse(w, http.StatusUnauthorized, "Authentication failed: "+string(body))
		return
	}
	token := rand.Text()
	s.tokens[token] = time.Now().Add(tokenLifetime)
	reply(w, http.StatusOK, map[string]map[string]string{"token": {"token": token}})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, result{Code: status, Message: message})
}
